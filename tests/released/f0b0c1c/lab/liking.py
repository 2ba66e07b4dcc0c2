"""A lab's own paradigm, as it could be written for that release."""

from paradigms.api import (
    Ask,
    Cross,
    Deliver,
    Paradigm,
    Phase,
    Picture,
    Record,
    Run,
    Settings,
    Show,
    Text,
    Trial,
    fractal,
)


class Liking(Settings):
    volume_ml: float = 0.4


def plan(settings, subject):
    yield Run("run", 1, "", 1.0)
    yield Show(Cross(), 2)
    for number in (1, 2):
        yield Trial(number, {"group": subject.group(2)})
        yield Show(Picture("cue"), 2, event="cs")
        yield Deliver("juice", settings.volume_ml, event="us")
        yield Show(Cross(), 2)
    yield Phase("question", None, "Tell them that it is nearly over.")
    yield Trial(1)
    answer = yield Ask(Text("Did you like it?"), (1, 2), 5)
    yield Record(1, {"answered": int(answer.key is not None)})


PARADIGM = Paradigm("liking", Liking, plan, lambda settings: {"cue": fractal(0)})
