"""Quantities of a run that are computed once and read by many measures."""
