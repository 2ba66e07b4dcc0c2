"""Fear conditioning from each person's list for each day.

A picture stays for 5 s, with its marker held throughout. The chosen label lights up, and a shock
may come as the picture ends.
"""

from paradigms.api import (
    Ask, Cross, Paradigm, Picture, Record, Run, Settings, Show, Stimulate, Text, Trial, fractal,
    read_trials,
)  # fmt: skip

LABELS = {1: ("safe", -0.3), 2: ("shock", 0.3)}
MARKERS = {"csplus": 1, "csminus": 2}


class Fear(Settings):
    cue_s: float = 5
    tr_s: float = 1


def question(cue, lit=None):
    scene = Picture(cue)
    for key, (word, x) in LABELS.items():
        scene += Text(word, colour="yellow" if key == lit else "grey", x=x, y=-0.25)
    return scene


def plan(settings, subject):
    rows = read_trials(f"lists/sub-{subject.id}_day-{subject.session}.csv")
    yield Run("run", 1, tr_s=settings.tr_s)
    yield Show(Cross(), 6)
    for number, row in enumerate(rows, 1):
        yield Trial(number, row)
        answer = yield Ask(
            question(row["cue"]),
            tuple(LABELS),
            settings.cue_s,
            event=row["role"],
            stay=True,
            then={key: question(row["cue"], key) for key in LABELS},
            marker=MARKERS[row["role"]],
            hold_marker=True,
        )
        if row["shock"]:
            yield Stimulate("shock", event="us", marker=4)
        yield Record(number, {"expects": answer.key and answer.key - 1, "rt_s": answer.rt_s})
        yield Show(Cross(), row["iti_s"])


def stimuli(settings):
    return {"a": fractal(0), "b": fractal(3)}


COLUMNS = {"expects": "1 if shock was chosen, 0 if safe", "rt_s": "From the picture to the press"}
PARADIGM = Paradigm("fear", Fear, plan, stimuli, columns=COLUMNS, sessions=["1", "2"])
