generator: gaussian4
