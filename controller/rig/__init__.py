"""A rig on paper: its file, its lock, and what one launch of it needs."""
