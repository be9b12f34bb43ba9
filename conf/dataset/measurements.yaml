generator: measurements
