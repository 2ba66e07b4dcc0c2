"""Measurements of speed and timing, which the tests leave alone."""
