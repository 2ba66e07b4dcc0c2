"""The campaign's second kind of visit: prepared doses, a stimulator and markers."""
