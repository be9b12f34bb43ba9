name: hdbscan
