"""First-level designs for other software, from the events as they really happened."""
