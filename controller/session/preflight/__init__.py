"""Whether a rig is ready: every problem at once, each with its fix."""

from controller.session.preflight.idle import check_rig
from controller.session.preflight.result import Check
from controller.session.preflight.running import review

__all__ = ["Check", "check_rig", "review"]
