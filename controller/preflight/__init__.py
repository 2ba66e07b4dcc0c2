"""Findings about a rig: every problem at once, each with its fix."""
