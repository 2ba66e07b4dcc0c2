"""What a plan is made of: its steps, its paradigm, and what it may know of the visit."""
