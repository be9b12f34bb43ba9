generator: gaussian5
