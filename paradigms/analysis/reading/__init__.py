"""Choosing people and rows from a BIDS dataset."""
