generator: gaussian3
