"""Marks on the scale of a recommendation's confidence, which its maker and its readers share."""

EARNED = 0.65  # below it, data with real classes get "no clusters" about as often as noise does
LOW = 0.6  # below it, a few hints are worth suggesting
