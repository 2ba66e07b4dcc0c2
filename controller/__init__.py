"""Carries plans out against devices, and records all that happens."""

import labfiles.aliases  # noqa: F401
