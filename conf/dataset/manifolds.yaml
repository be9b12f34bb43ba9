generator: manifolds
