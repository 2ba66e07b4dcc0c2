"""The statistical tests that analyses share."""
