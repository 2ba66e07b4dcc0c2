"""Where each file of a dataset lies."""

DERIVATIVES = "derivatives/pavctl"
