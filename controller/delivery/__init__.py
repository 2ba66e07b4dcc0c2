"""A running rig: single doses and stimuli, work on the lines, and STOP."""
