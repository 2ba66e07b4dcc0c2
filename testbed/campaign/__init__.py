"""Short visits in virtual time with seeded faults, judged by the emulators' record."""
