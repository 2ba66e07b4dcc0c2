"""A rig, its running workers, and a participant's visit on them."""
