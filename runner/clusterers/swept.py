"""Clusterers that have no k."""
