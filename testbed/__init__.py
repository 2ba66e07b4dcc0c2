"""Simulated labs and their judges, which the tests and the benchmarks share."""
