generator: unbalanced
