"""From rule to memory with practice (Yang and Jiang 2025)."""
