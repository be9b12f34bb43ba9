"""Specs, datasets, clusterers, the sweep, the recommendation and the command line."""
