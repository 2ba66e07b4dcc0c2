"""Experiments as plans: generators of steps that touch nothing."""

from labfiles.packages import require_own_packages

require_own_packages("devices")
