"""A running rig: single doses, work on the lines, and STOP."""
