"""The parts of `whichk run`."""
