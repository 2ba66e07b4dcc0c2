"""A visit's tables of events, answers and outputs, with their sidecars."""
