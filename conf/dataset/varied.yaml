generator: varied
