generator: skewed
