generator: shells
