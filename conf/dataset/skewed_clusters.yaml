generator: skewed_clusters
