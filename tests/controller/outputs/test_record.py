import itertools

import pytest

from controller.bus.codec import EVENTS
from controller.bus.messages.doses import Done, Intent, Sent
from controller.bus.messages.stimuli import TrainDone, TrainIntent, TrainSent
from controller.journal.history import History
from controller.outputs.kinds import KINDS
from devices.gate.doses import Dose, Train

DOSE, TRAIN = Dose("a", "juice", 0.75, 25, "practice"), Train("a", "shock", 2, 0.05, "practice")


def folded(*events):
    history = History()
    for event in events:
        history.add(event)
    return history


@pytest.mark.parametrize("order", list(itertools.permutations(range(2))))
def test_a_refused_duplicate_takes_nothing_off_the_totals(order):
    doses = [Done("a", "juice", "completed", 0.75), Done("a", "juice", "dropped")]
    trains = [TrainDone("a", "shock", "completed", 2), TrainDone("a", "shock", "dropped")]
    history = folded(
        Intent(DOSE, 0, 0.75, 25, 0.75, 0, None, None), Sent("a", "juice"),
        TrainIntent(TRAIN, 0, None, None), TrainSent("a", "shock"),
        *(ends[index] for index in order for ends in (doses, trains)),
    )  # fmt: skip
    assert (history.total_ml, history.stimuli.given) == (0.75, {"shock": 1})
    assert history.doses["a"].outcome == history.stimuli.trains["a"].outcome == "completed"


def test_a_dose_that_was_sent_counts_even_if_only_a_refusal_follows():
    intent = Intent(DOSE, 0, 0.75, 25, 0.75, 0, None, None)
    history = folded(intent, Sent("a", "juice"), Done("a", "juice", "dropped"))
    assert (history.doses["a"].outcome, history.total_ml) == ("unknown", 0.75)
    assert folded(intent, Done("a", "juice", "dropped")).total_ml == 0


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_publishes_its_request_its_start_and_its_end(kind):
    assert {kind.stages[EVENTS[tag]] for tag in kind.published} == {"queued", "sent", "done"}
    for tag, fields in kind.published.items():
        assert all(hasattr(EVENTS[tag], field) for field in fields)
    assert f"{kind.step.noun}_status" in kind.meanings and "dropped" in kind.outcomes
