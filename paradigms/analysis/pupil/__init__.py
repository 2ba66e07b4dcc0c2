"""The pupil's response on each trial, measured in eye recordings."""
