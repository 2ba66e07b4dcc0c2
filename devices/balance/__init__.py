"""Serial balances: one driver, a dialect for each make, and their emulators."""
