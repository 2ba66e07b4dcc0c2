"""The work behind `pavctl analyze`."""
