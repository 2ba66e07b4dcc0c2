"""What the analyses of all paradigms share. They read BIDS, and are never loaded during a run."""
