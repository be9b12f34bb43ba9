generator: bands
