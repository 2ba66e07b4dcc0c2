"""Stand-in heads: sculpted in three dimensions from a few traits, then lit and turned."""
