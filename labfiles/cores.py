"""How much of a computer, which a lab may share, a command takes unasked."""

MOST_PROCESSES = 8
