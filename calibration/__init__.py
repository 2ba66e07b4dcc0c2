"""Weighing, fitting and storing pump calibrations; priming and flushing."""
