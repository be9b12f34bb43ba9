generator: genes
