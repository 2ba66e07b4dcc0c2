"""What `pavctl plan` works out, and how it prints that."""
