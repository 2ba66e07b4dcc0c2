"""The append-only record of events: its files, their writer, and what is read from them."""
