steps: [standardize]
