"""Pairing each attempt at a run with its converted image."""
