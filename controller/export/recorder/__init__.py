"""The imported recordings of a visit: how they are stored, and their exported files."""
