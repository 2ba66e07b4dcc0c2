"""The findings of an open visit's readiness list."""
