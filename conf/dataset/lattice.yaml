generator: lattice
