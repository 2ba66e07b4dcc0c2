"""Weighing, fitting and storing pump calibrations; priming and flushing."""

import labfiles.aliases  # noqa: F401
