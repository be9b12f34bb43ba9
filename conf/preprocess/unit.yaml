steps: [unit]
