generator: lumpy
