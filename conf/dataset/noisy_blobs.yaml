generator: noisy_blobs
