generator: embeddings
