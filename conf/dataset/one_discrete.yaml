generator: one_discrete
