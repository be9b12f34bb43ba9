generator: correlated
