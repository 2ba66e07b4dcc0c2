"""The task of `press_to_dose`: each press gives a dose at once."""

from paradigms.api import (
    Ask,
    Cross,
    Deliver,
    Paradigm,
    Phase,
    Plan,
    Ready,
    Settings,
    Show,
    Subject,
    Text,
    Trial,
)

DOSE_ML = 0.05
REST_S = 1.1  # from a press to the next question


class Pressing(Settings):
    trials: int = 5


def plan(settings: Pressing, subject: Subject) -> Plan:
    yield Phase("pressing")
    for number in range(1, settings.trials + 1):
        yield Trial(number)
        yield Ready("juice", DOSE_ML)
        yield Ask(Text("Press"), (1,), event="question")
        yield Deliver("juice", DOSE_ML, event="us", wait=False)
        yield Show(Cross(), REST_S, event="rest")


PARADIGM = Paradigm("pressing", Pressing, plan)
