"""Trigger ports: eight TTL lines that carry markers to a recorder, or fire a stimulator."""
