generator: wide_blobs
