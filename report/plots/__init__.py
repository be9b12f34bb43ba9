"""One function for each kind of picture. Each returns a `Picture`."""
