"""Real-time visits whose processes are killed."""
