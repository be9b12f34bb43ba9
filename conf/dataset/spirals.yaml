generator: spirals
