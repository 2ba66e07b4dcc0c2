"""The texts that a participant reads, and the files that replace them."""
