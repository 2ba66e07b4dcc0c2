"""Sound output: the player, and a silent stand-in for the library below it."""
