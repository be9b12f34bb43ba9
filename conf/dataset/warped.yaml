generator: warped
