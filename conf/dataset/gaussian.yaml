generator: gaussian
n: 300
m: 4
