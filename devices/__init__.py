"""Drivers for everything in the scanner room, each with its emulator beside it."""
