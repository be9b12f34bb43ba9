name: kmeans
restarts: 10
