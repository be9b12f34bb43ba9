generator: solids
