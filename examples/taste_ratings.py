"""A taste, three timed ratings on a line, and a rinse."""

from paradigms.api import (
    Cross, Deliver, Paradigm, Record, Run, Scale, Settings, Show, Text, Trial, rate,
)  # fmt: skip

QUESTIONS = {
    "liking": "How much do you like it?",
    "intensity": "How strong is it?",
    "wanting": "How much do you want more?",
}
LINE = Scale(low="not at all", high="extremely", y=-0.1)


class Tasting(Settings):
    liquids: list[str] = ["juice", "milk"]
    repeats: int = 2
    volume_ml: float = 0.5
    rating_s: float = 5
    tr_s: float = 1


def plan(settings, subject):
    order = settings.liquids * settings.repeats
    subject.rng("order").shuffle(order)
    yield Run("run", 1, tr_s=settings.tr_s)
    yield Show(Cross(), 6)
    for number, liquid in enumerate(order, 1):
        yield Trial(number, {"taste": liquid})
        yield Deliver(liquid, settings.volume_ml, event="taste", wait=False)
        yield Show(Text("Taste"), 4)
        yield Show(Text("Swallow"), 2, event="swallow")
        for name, words in QUESTIONS.items():
            value, _ = yield from rate(
                Text(words, y=0.1), LINE, timeout_s=settings.rating_s, stay=True, event=name
            )
            yield Record(number, {"taste": liquid, name: value})
        yield Show(Cross(), 2)
        yield Deliver("neutral", settings.volume_ml, event="rinse", wait=False)
        yield Show(Text("Rinse and swallow"), 4)
        yield Show(Cross(), 4)


COLUMNS = {name: f"{words} From 0 to 1" for name, words in QUESTIONS.items()}
PARADIGM = Paradigm("taste", Tasting, plan, columns=COLUMNS)
