"""The fault campaign: seeded short visits in virtual time, judged by the emulators' records."""
