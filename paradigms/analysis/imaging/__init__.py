"""Patterns and maps, made from BOLD images."""
