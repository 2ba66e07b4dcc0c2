"""`pavctl init --guided`: a rig file, from the user's answers and from what the devices send."""
