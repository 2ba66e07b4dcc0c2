"""A run's continuous recordings, and importing them from the tracker's own file."""
