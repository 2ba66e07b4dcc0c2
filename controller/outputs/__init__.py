"""Doses, stimuli and sounds: one record for all of them, and what is particular to each kind."""
