"""Differential threat conditioning on day 1, and extinction on day 2."""
