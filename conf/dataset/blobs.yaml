generator: blobs
n: 300
m: 4
k: 4
