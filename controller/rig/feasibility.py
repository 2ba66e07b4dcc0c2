"""Whether a rig can carry out a plan, judged on paper before anything is opened."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from controller.rig.legibility import text_problems
from controller.rig.settings import Rig
from controller.rig.stimulus_limits import stimulus_problems
from devices.cable import Cable
from devices.errors import DeviceError, Problem
from devices.gate.doses import LATEST_S, Correction, check_size
from devices.pumps.chain import Chain
from devices.pumps.families import FAMILIES
from devices.pumps.ledger import reach_ml
from devices.pumps.line import Line
from devices.pumps.motor import Motor
from devices.pumps.pump import Load
from devices.scanner.pulses import BOUNCE_S
from devices.triggers.codes import Named
from devices.virtual_clock import VirtualClock
from labfiles.errors import Refused
from paradigms.loading.catalogue import Protocol
from paradigms.plan.conditions import GAZE
from paradigms.plan.steps import Deliver
from paradigms.walking.preparations import DOSE_NOTICE_S
from paradigms.walking.walk import Outline

_RELOAD_S = 0.5  # between two doses on one port, for each pump that is loaded


def obstacles(
    phases: Sequence[Outline],
    rig: Rig,
    corrections: Mapping[str, Correction],
    protocol: Protocol | None = None,
) -> list[str]:
    return [str(problem) for problem in problems(phases, rig, corrections, protocol)]


def obstacles_on_any_branch(
    protocol: Protocol, phases: Sequence[Outline], rig: Rig, corrections: Mapping[str, Correction]
) -> list[str]:
    """The obstacles of the typical `phases`, and any new ones on other ways through the plan."""
    found = obstacles(phases, rig, corrections, protocol)
    seen = set(map(_kind, found))
    others = [why for branch in protocol.branches for why in obstacles(branch, rig, corrections)]
    for why in others:
        if _kind(why) not in seen:
            seen.add(_kind(why))
            found.append(f"With some answers: {why}")
    return found or [str(one) for one in _marker_problems(events_of(protocol, phases), rig)]


def _kind(obstacle: str) -> str:
    """Obstacles that differ only in their figures are told once."""
    return re.sub(r"[\d.]+", "", obstacle)


def events_of(protocol: Protocol, phases: Sequence[Outline]) -> frozenset[Named]:
    """All that the typical `phases`, or another way through the plan, may mark."""
    return _events(itertools.chain(phases, *protocol.branches))


def problems(
    phases: Sequence[Outline],
    rig: Rig,
    corrections: Mapping[str, Correction],
    protocol: Protocol | None = None,
) -> Iterator[Problem]:
    """Every reason why the rig cannot carry out these phases."""
    yield from _input_problems(phases, rig)
    yield from _marker_problems(_events(phases), rig)
    if rig.markers and rig.markers.model == "mmbt-s" and any(p.held_markers for p in phases):
        cause = "The protocol holds a marker, and an MMBT-S in pulse mode ends each after 8 ms."
        yield Problem("", cause, 'Set its switch to S, and write model = "mmbt-s-simple".')
    yield from stimulus_problems(phases, rig.stimulators)
    yield from text_problems(phases, protocol, rig.screen)
    if not rig.sound and any(phase.plays for phase in phases):
        yield Problem("", "The protocol plays sounds.", "Add [sound] to the rig.")
    if missing := sorted({dose.liquid for dose in _doses(phases)} - rig.line_of.keys()):
        cause = f"The protocol gives {' and '.join(missing)}."
        yield Problem("", cause, "Add a line with that liquid to the rig.")
        return
    yield from _timing_problems(phases, rig, corrections)
    try:
        for name, loads in commands(phases, rig, corrections).items():
            if rig.lines[name].mock:
                _try_on_emulator(rig.lines[name], loads)
    except (Refused, DeviceError) as error:
        yield Problem("", f"A dose is not possible. {error.cause}", error.remedy)
        return
    if (total_ml := counted_ml(phases, rig, corrections)) > rig.limits.total_ml + 1e-9:
        cause = (
            f"The visit needs {total_ml:.1f} ml, and the rig's limit is {rig.limits.total_ml:g} ml "
            "(limits.total_ml)."
        )
        yield Problem("", cause, "Give fewer or smaller doses.")
    yield from _syringe_problems(phases, rig, corrections)


def commands(
    phases: Iterable[Outline], rig: Rig, corrections: Mapping[str, Correction]
) -> dict[str, list[Load]]:
    """The distinct doses that each line's pump will be set to."""
    loads: dict[str, dict[Load, None]] = {}
    for dose in _doses(phases):
        name = rig.line_of[dose.liquid]
        correction = corrections.get(name, Correction())
        load = check_size(rig.limits, correction, dose.volume_ml, dose.rate_ml_min)
        loads.setdefault(name, {})[load] = None
    return {name: list(distinct) for name, distinct in loads.items()}


def drawn_ml(
    phases: Iterable[Outline],
    rig: Rig,
    corrections: Mapping[str, Correction],
    *,
    given: bool = False,
) -> dict[str, float]:
    """What these phases take from each line's syringe. `given` omits doses prepared in vain."""
    drawn: dict[str, float] = {}
    for dose, count in (one for phase in phases for one in phase.dose_counts(given=given).items()):
        name = rig.line_of[dose.liquid]
        load = corrections.get(name, Correction()).command(dose.volume_ml, dose.rate_ml_min)
        drawn[name] = drawn.get(name, 0) + count * load.volume_ml
    return drawn


def counted_ml(phases: Sequence[Outline], rig: Rig, corrections: Mapping[str, Correction]) -> float:
    """What these phases add to the visit's total, as the gate counts it.

    A prepared dose counts until it lapses, so there must be room for one trial's unused ones.
    """
    asked, drawn = (drawn_ml(phases, rig, applied, given=True) for applied in ({}, corrections))
    spare_ml = max((phase.spare_ml for phase in phases), default=0.0)
    return spare_ml + sum(max(asked[name], drawn[name]) for name in asked)


def _doses(phases: Iterable[Outline]) -> Iterator[Deliver]:
    return (dose for phase in phases for _, dose in phase.doses)


def _events(phases: Iterable[Outline]) -> frozenset[Named]:
    return frozenset(event for phase in phases for event in phase.events)


def _marker_problems(events: Iterable[Named], rig: Rig) -> Iterator[Problem]:
    book = rig.codebook(events)
    for code in book.listed:
        if objection := rig.marker_objection(code.value):
            cause = f"The marker {code.value} of the event {code.event} {objection}."
            yield Problem("", cause, "Choose another code in the plan.")
    if book.without_own:
        cause = f"The recorder's lines have no free code for {', '.join(book.without_own)}."
        yield Problem("", cause, "Raise markers.bits, or let events share codes in markers.codes.")


def _input_problems(phases: Sequence[Outline], rig: Rig) -> Iterator[Problem]:
    needed = max((phase.buttons for phase in phases), default=0)
    if needed > (have := rig.buttons.count):
        cause = f"The protocol needs {needed} buttons, and the rig has {have}."
        yield Problem("", cause, "Add to buttons.keys.")
    for name in sorted({name for phase in phases for name in phase.signals} - rig.signals.keys()):
        if name != GAZE:
            cause = f"The protocol follows the signal {name}."
            yield Problem("", cause, f"Add [signals.{name}] to the rig.")
        elif not rig.tracker.present:
            yield Problem("", "The protocol follows the gaze.", "Add an eye tracker to the rig.")
    if (height_deg := max((p.height_deg for p in phases), default=0)) > rig.screen.height_deg:
        cause = (
            f"The protocol's pictures need {height_deg:.1f}° of height, and the screen has "
            f"{rig.screen.height_deg:.1f}°."
        )
        yield Problem(
            "", cause, "Check screen.width_cm and screen.distance_cm, or make them smaller."
        )
    for tr_s in {phase.tr_s for phase in phases if phase.tr_s}:
        if rig.scanner.present and rig.scanner.tr_s not in (None, tr_s):
            cause = f"tr_s is {tr_s:g} in the protocol, {rig.scanner.tr_s:g} in the rig."
            yield Problem("", cause, "Change one.")
        if rig.scanner.has_box and tr_s / (each := rig.scanner.pulses_per_volume) <= BOUNCE_S:
            cause = f"{each} pulses in a TR of {tr_s:g} s are too close together to be told apart."
            yield Problem("", cause, "Correct scanner.pulses_per_volume, or send one per volume.")


def _syringe_problems(
    phases: Iterable[Outline], rig: Rig, corrections: Mapping[str, Correction]
) -> Iterator[Problem]:
    for phase in phases:
        for name, needed_ml in drawn_ml([phase], rig, corrections).items():
            line = rig.lines[name]
            prime_ml = reach_ml(line, at_tap=True) if line.tubing_ml else 0  # after each load
            if needed_ml + prime_ml > (line.holds_ml or math.inf) + 1e-9:
                cause = f"In {phase.title}, line {name} gives {needed_ml:.1f} ml without a refill."
                cause += f" Its prime takes {prime_ml:g} ml more." * bool(prime_ml)
                yield Problem("", cause, "Fit a larger syringe, or give fewer or smaller doses.")


def _timing_problems(
    phases: Iterable[Outline], rig: Rig, corrections: Mapping[str, Correction]
) -> Iterator[Problem]:
    lag_s = max((correction.lag_s for correction in corrections.values()), default=0)
    for phase in phases:
        if phase.notice_s < DOSE_NOTICE_S + lag_s - 1e-9:
            place = phase.titled(phase.tightest["notice_s"])
            cause = f"In {place}, a dose comes {phase.notice_s:g} s after the start or an answer."
            remedy = (
                f"Allow {DOSE_NOTICE_S + lag_s:g} s, to make the pump ready. Or prepare it earlier "
                "in its trial, with a Ready of the same liquid, volume and rate."
            )
            yield Problem("", cause, remedy)
        reload_s = _RELOAD_S * max(phase.most_ready, 1)
        if phase.ready_s < _RELOAD_S + reload_s - 1e-9:
            place = phase.titled(phase.tightest["ready_s"])
            cause = f"In {place}, a dose comes {phase.ready_s:g} s after its Ready is known."
            remedy = f"Allow {_RELOAD_S + reload_s:g} s from the answer before that, to load it."
            yield Problem("", cause, remedy)
        for (first_s, first), (second_s, _) in itertools.pairwise(phase.given):
            least_s = max(rig.limits.spacing_s + LATEST_S, first.duration_s + reload_s) + lag_s
            if second_s - first_s < least_s - 1e-9:
                cause = (
                    f"In {phase.place(second_s)}, two doses start {second_s - first_s:.2f} s "
                    f"apart. The rig needs {least_s:.2f} s (see limits.spacing_s)."
                )
                yield Problem("", cause, "Lengthen the trial.")
                break


def _try_on_emulator(line: Line, loads: Iterable[Load]) -> None:
    """A real pump is asked the same when the visit starts."""
    clock, family = VirtualClock(), FAMILIES[line.pump]
    cable = Cable(clock, line.port)
    clock.spawn(Chain(clock, cable.device, [line.emulator(Motor())]).serve, "pump")
    try:
        pump = family.driver(clock, cable.plug(), line.address)
        pump.connect(line.bore_mm)
        for load in loads:
            pump.load(load.volume_ml, load.rate_ml_min)
    finally:
        clock.end()
