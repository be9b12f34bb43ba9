generator: overlapping
