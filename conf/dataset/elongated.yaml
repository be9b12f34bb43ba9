generator: elongated
