"""The participant's screen: one scene description, drawn in a window or headless."""
