"""The pages of `whichk ui`. Every figure on them comes from the query module."""
