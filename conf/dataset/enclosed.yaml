generator: enclosed
