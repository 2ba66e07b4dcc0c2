"""The web process, and the controller's link to it."""
