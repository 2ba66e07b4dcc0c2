"""Serial balances: one driver, three dialects, and an emulator for each."""
