# @package _global_
# The five scenarios of Tibshirani, Walther and Hastie (2001), 10 draws of each. They drew 50.
study: tibshirani
k: {max: 10}
criteria: [calinski_harabasz, krzanowski_lai, hartigan, silhouette, gap, gap_pc]
grid:
  dataset:
    - tibshirani_null
    - tibshirani_three
    - tibshirani_four_3d
    - tibshirani_four_10d
    - tibshirani_elongated
  dataset.seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
