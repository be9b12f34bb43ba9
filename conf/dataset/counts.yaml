generator: counts
