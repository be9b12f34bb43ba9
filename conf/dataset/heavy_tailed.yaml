generator: heavy_tailed
