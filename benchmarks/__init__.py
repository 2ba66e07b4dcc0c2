"""Measurements of speed and timing, which the tests leave alone."""

import labfiles.aliases  # noqa: F401
