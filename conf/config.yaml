# The keys and their defaults come from the typed schema, runner.spec.Spec.
defaults:
  - schema
  - dataset: null
  - preprocess: null
  - clusterer: null
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
  - _self_

# Results go to the database, so Hydra leaves no folders or logs behind.
hydra:
  output_subdir: null
  run:
    dir: .
  job:
    name: whichk
    chdir: false
