"""Where workers run, in real or virtual time, and the supervisor that watches them."""
