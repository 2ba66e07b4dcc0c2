"""Real-time visits that are killed with SIGKILL, exported and resumed. Linux only."""
