"""New Era NE-500, NE-1000 and NE-4000 pumps."""
