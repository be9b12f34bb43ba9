name: dbscan
