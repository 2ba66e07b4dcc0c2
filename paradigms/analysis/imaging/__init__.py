"""From BOLD images to patterns and maps."""
