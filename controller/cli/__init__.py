"""The pavctl command."""
