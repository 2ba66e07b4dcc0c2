"""Sampled inputs, such as a grip: their settings, sources, emulator and files."""
