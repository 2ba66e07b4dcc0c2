"""Experiments as plans: generators of steps that touch nothing."""

import labfiles.aliases  # noqa: F401
