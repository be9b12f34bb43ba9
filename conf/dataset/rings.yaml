generator: rings
