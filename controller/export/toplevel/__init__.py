"""The files that describe the whole dataset."""
