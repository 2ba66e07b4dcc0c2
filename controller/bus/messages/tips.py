"""The operator's word on what comes out of a line."""

from controller.bus.messages.base import Event


class TipNamed(Event, tag="operator.tip"):
    line: str
    liquid: str
    matches: bool  # the rig file
