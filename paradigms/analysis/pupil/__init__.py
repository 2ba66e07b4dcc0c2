"""From eye recordings to the pupil's response on each trial."""
