"""Experiments as plans: generators of steps that touch nothing."""
