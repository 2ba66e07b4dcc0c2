"""Scanner pulses and response buttons."""
