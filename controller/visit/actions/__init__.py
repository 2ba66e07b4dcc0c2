"""What an operator can do in an open visit."""
