"""The statistics of the rule-to-memory experiment that need no model."""
