"""Performs a plan's steps on time."""
