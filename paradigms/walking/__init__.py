"""Running a plan with all effects off: to resume it, total it up or proofread it."""
