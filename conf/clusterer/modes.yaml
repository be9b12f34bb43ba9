name: modes
