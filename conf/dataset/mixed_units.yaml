generator: mixed_units
