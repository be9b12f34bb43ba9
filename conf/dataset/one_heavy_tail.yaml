generator: one_heavy_tail
