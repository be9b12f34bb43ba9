steps: [log]
