generator: moons
