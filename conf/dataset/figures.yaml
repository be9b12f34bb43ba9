generator: figures
