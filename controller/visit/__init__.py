"""A participant's visit: setting it up, its readiness list and the operator's actions."""
