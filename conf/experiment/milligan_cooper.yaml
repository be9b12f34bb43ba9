# @package _global_
# The design of Milligan and Cooper (1985): 108 sets of 50 rows.
study: milligan_cooper
k: {max: 10}
criteria: [nbclust]
grid:
  clusterer: [ward]
  dataset:
    - {generator: milligan_cooper, params: {density: equal}}
    - {generator: milligan_cooper, params: {density: small}}
    - {generator: milligan_cooper, params: {density: large}}
  dataset.k: [2, 3, 4, 5]
  dataset.m: [4, 6, 8]
  dataset.seed: [0, 1, 2]
