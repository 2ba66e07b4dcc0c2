"""Carries plans out against devices, and records all that happens."""
