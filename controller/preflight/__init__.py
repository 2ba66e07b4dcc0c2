"""Whether a rig is ready: every problem at once, each with its fix."""

from controller.preflight.idle import check_rig
from controller.preflight.findings import Check
from controller.visit.readiness import review

__all__ = ["Check", "check_rig", "review"]
