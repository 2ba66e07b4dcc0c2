"""The work behind the commands that drive or emulate a device outside a visit."""
