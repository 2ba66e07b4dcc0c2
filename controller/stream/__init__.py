"""The read-only stream of a visit's events, for other programs."""
