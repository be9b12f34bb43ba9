generator: mixture
