"""Everything that is rebuilt from the journals."""
