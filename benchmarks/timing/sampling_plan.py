"""The task of the `sampling` benchmark: the screen's centre is lit while a signal is high."""

from paradigms.api import (
    Above,
    Below,
    Box,
    Gauge,
    Paradigm,
    Phase,
    Plan,
    Scene,
    Settings,
    Show,
    Subject,
    Trial,
    Until,
)

HIGH = 100
_LONGEST_S = 3600


class Sampling(Settings):
    gauge: bool = True
    changes: int = 10


def plan(settings: Sampling, subject: Subject) -> Plan:
    yield Phase("sampling")
    yield Trial(1)
    if settings.gauge:
        yield Show(Gauge("grip", 0, HIGH, colour="white"), _LONGEST_S)
        return
    for _ in range(settings.changes):
        yield Until(Scene(), [Above("grip", HIGH / 2)], _LONGEST_S)
        yield Until(Box(0.08, 0.5, "white"), [Below("grip", HIGH / 2)], _LONGEST_S)


PARADIGM = Paradigm("sampling", Sampling, plan)
