"""What an operator may do unasked: slips, and any action at the wrong time."""

import random
from collections.abc import Callable
from contextlib import suppress

from controller.bus.messages.base import JOURNAL, ROOM
from controller.visit.actions import decisions
from controller.visit.actions.course import Redo
from controller.visit.actions.lines import NewTube, Practice
from controller.visit.actions.rig import Overrule, Reset, Retry
from controller.visit.open_visit import OpenVisit
from devices.clock import sleep
from devices.gate.doses import Purpose
from devices.pumps.ledger import WATER
from labfiles.errors import Refused
from testbed.campaign.actions import Actions, press_stop
from testbed.campaign.setups import LINES

Mistake = Callable[[Actions, str, random.Random], object]  # the text is a line's name
_PURPOSES: tuple[Purpose, ...] = ("practice", "practice", "practice", "bench", "trial")


def ask_for_liquid(opened: OpenVisit, rng: random.Random) -> None:
    """Doses that may be too large, too fast, too close, too many, or not meant for a mouth."""
    for _ in range(4):
        line = rng.choice(list(opened.launch.rig.lines))
        volume_ml, rate_ml_min = rng.choice((0, 0.05, 0.05, 0.99, 1.5)), rng.choice((22, 22, 33))
        with suppress(Refused):
            opened.dose(line, volume_ml, rate_ml_min, rng.choice(_PURPOSES))


def other_liquid(line: str) -> str:
    return next(name for name in LINES if name != line)


def _swap_syringes(do: Actions, line: str, rng: random.Random) -> None:
    for name in LINES:
        do.load(name, name, really=other_liquid(name))


def _refill_wrongly(do: Actions, line: str, rng: random.Random) -> None:
    """Behind a tube that may be full of the right liquid, and with a prime that falls short."""
    do.load(line, line, really=other_liquid(line))
    _prime_too_little(do, line, rng)
    do.name_tip(line)


def _prime_too_little(do: Actions, line: str, rng: random.Random) -> None:
    do.opened.line(line).prime(rng.choice((0.2, 0.5)))


def _practise_too_soon(do: Actions, line: str, rng: random.Random) -> None:
    do.mouthpiece(True)
    do.opened.dose(line, 0.05, 22, "practice")


def _arm_and_disarm(do: Actions, line: str, rng: random.Random) -> None:
    do.begin()
    sleep(do.lab.clock, rng.uniform(0, 0.7))
    do.opened.disarm()


def _retry_a_worker(do: Actions, line: str, rng: random.Random) -> None:
    workers = [name for name in do.opened.launch.workers if name not in (JOURNAL, ROOM)]
    do.take(Retry(rng.choice(workers)))


def _overrule_anything(do: Actions, line: str, rng: random.Random) -> None:
    for check in do.opened.blockers():
        do.take(Overrule(check.key or "", "It will do."))


def _show_card(do: Actions, line: str, rng: random.Random) -> None:
    do.opened.show_card(rng.random() < 0.7)


def _any_phase(do: Actions, rng: random.Random) -> int:
    return rng.randrange(len(do.opened.visit.phases))


def _leave_out(do: Actions, line: str, rng: random.Random) -> None:
    decisions.leave_out(do.opened, [_any_phase(do, rng)], "No time is left.")


def _with_mouthpiece_out(mistake: Mistake) -> Mistake:
    """Mostly. The other times it must be refused."""

    def act(do: Actions, line: str, rng: random.Random) -> None:
        if do.in_mouth and rng.random() < 0.7:
            do.mouthpiece(False)
        mistake(do, line, rng)

    return act


_LINE_WORK: dict[str, Mistake] = {
    "swaps-syringes": _swap_syringes,
    "refills-wrongly": _refill_wrongly,
    "loads-water": lambda do, line, rng: do.load(line, WATER),
    "loads-too-little": lambda do, line, rng: do.load(line, line, rng.choice((0, 0.6, 1.3))),
    "refills": lambda do, line, rng: do.load(line, line),
    "replaces-a-tube": lambda do, line, rng: do.take(NewTube(line)),
    "rinses": lambda do, line, rng: do.rinse(line),
    "flushes": lambda do, line, rng: do.opened.line(line).flush(rng.choice((None, 0.2))),
    "primes": lambda do, line, rng: do.opened.line(line).prime(),
    "primes-too-little": _prime_too_little,
    "fills-by-hand": lambda do, line, rng: do.fill_by_hand(line),
    "weighs": lambda do, line, rng: do.weigh(line, rng.choice((0, -0.4))),
}
MISTAKES: dict[str, Mistake] = {
    **{name: _with_mouthpiece_out(work) for name, work in _LINE_WORK.items()},
    "names-a-tip": lambda do, line, rng: do.name_tip(line),
    "misnames-a-tip": lambda do, line, rng: do.opened.line(line).name_tip(other_liquid(line)),
    "moves-the-mouthpiece": lambda do, line, rng: do.mouthpiece(not do.in_mouth),
    "practises": lambda do, line, rng: do.take(Practice(line)),
    "practises-too-soon": _practise_too_soon,
    "asks-for-liquid": lambda do, line, rng: ask_for_liquid(do.opened, rng),
    "begins-too-soon": lambda do, line, rng: do.begin(),
    "disarms": _arm_and_disarm,
    "keeps": lambda do, line, rng: do.begin("keep"),
    "redoes": lambda do, line, rng: do.take(Redo(_any_phase(do, rng), "The participant slept.")),
    "takes-a-redo-back": lambda do, line, rng: decisions.undo_redo(do.opened, _any_phase(do, rng)),
    "leaves-out": _leave_out,
    "pauses": lambda do, line, rng: decisions.pause(do.opened),
    "notes-a-scan": lambda do, line, rng: do.opened.note_scan("T1", rng.randint(1, 30)),
    "stops": lambda do, line, rng: press_stop(do.lab, do.opened),
    "resets": lambda do, line, rng: do.take(Reset()),
    "retries": _retry_a_worker,
    "overrules": _overrule_anything,
    "shows-the-card": _show_card,
    "writes-a-note": lambda do, line, rng: do.opened.note("The head\tmoved.\nA <b>lot</b>."),
    "notes-a-series": lambda do, line, rng: do.opened.set_series(rng.randint(1, 30)),
}
WEIGHTS = {"swaps-syringes": 3, "practises-too-soon": 3, "asks-for-liquid": 3, "loads-water": 2}
