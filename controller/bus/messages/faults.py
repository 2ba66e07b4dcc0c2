"""Faults that are struck on purpose in a simulation, and the emulated scanner's start button."""

from controller.bus.messages.base import ROOM, Event, Message


class Struck(Event, tag="fault.struck"):
    """A practice fault. It is on disk first, so that the same command does not strike again."""

    to = (ROOM,)
    durable = True
    name: str
    planned: str | None = None  # as NAME@RUN:SECONDS, if it came from `--fault`


class FillDisk(Message, tag="fill_disk"):
    """An order for a simulation's journal to find its disk full, or free again."""

    full: bool


class StartScan(Message, tag="start_scan"):
    """Starts the emulated scanner for the armed run, given `mock.start_button`."""
