generator: outliers
