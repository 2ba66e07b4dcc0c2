"""One module for each family of analyses. The registry reads each one's `FAMILIES`."""
