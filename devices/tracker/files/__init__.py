"""Readers of the files that an EyeLink keeps: EDF, and the ASC text made from it."""
