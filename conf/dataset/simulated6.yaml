generator: simulated6
