steps: [pca]
components: 10
