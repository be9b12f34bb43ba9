generator: slab
