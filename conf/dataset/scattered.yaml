generator: scattered
