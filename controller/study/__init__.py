"""A dataset as a whole: how the study stands, who is excluded, and its tables for Python."""
