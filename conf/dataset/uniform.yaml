generator: uniform
n: 300
m: 4
