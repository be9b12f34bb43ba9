generator: noise_columns
