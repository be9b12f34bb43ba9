"""One answer for a dataset: many partitions are made, and a trained model ranks them."""
