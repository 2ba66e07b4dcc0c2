"""Whether a rig can carry out a plan, judged on paper before anything is opened."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

from controller.rig.settings import Rig
from devices.cable import Cable
from devices.errors import DeviceError
from devices.pumps.chain import Chain
from devices.pumps.families import FAMILIES
from devices.pumps.gate import LATEST_S, Correction, check_size
from devices.pumps.line import Line
from devices.pumps.motor import Motor
from devices.pumps.pump import Load
from devices.virtual_clock import VirtualClock
from labfiles.errors import Refused
from paradigms.steps import Deliver
from paradigms.walk import Outline

_NOTICE_S = 1.0  # to load the pump and store the intent
_RELOAD_S = 0.5  # between two doses on one port


def obstacles(
    phases: Sequence[Outline], rig: Rig, corrections: Mapping[str, Correction]
) -> list[str]:
    """Every reason why not, each with its remedy."""
    found = list(_input_obstacles(phases, rig))
    if missing := sorted({dose.liquid for dose in _doses(phases)} - rig.line_of.keys()):
        return [
            *found,
            f"The protocol gives {' and '.join(missing)}. Add a line with that liquid to the rig.",
        ]
    try:
        for name, loads in commands(phases, rig, corrections).items():
            if rig.lines[name].mock:
                _try_on_emulator(rig.lines[name], loads)
    except (Refused, DeviceError) as error:
        return [*found, f"A dose is not possible. {error}"]
    if (total_ml := counted_ml(phases, rig, corrections)) > rig.limits.total_ml + 1e-9:
        found.append(
            f"The visit needs {total_ml:.1f} ml, and the rig's limit is {rig.limits.total_ml:g} ml "
            "(limits.total_ml). Give fewer or smaller doses."
        )
    return [*found, *itertools.islice(_timing_obstacles(phases, rig, corrections), 1)]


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
    phases: Iterable[Outline], rig: Rig, corrections: Mapping[str, Correction]
) -> dict[str, float]:
    """What these phases take from each line's syringe."""
    drawn: dict[str, float] = {}
    for dose in _doses(phases):
        name = rig.line_of[dose.liquid]
        load = corrections.get(name, Correction()).command(dose.volume_ml, dose.rate_ml_min)
        drawn[name] = drawn.get(name, 0) + load.volume_ml
    return drawn


def counted_ml(phases: Sequence[Outline], rig: Rig, corrections: Mapping[str, Correction]) -> float:
    """What these phases add to the visit's total, as the gate counts it."""
    asked, drawn = drawn_ml(phases, rig, {}), drawn_ml(phases, rig, corrections)
    return sum(max(asked[name], drawn[name]) for name in asked)


def _doses(phases: Iterable[Outline]) -> Iterator[Deliver]:
    return (dose for phase in phases for _, dose in phase.doses)


def _input_obstacles(phases: Sequence[Outline], rig: Rig) -> Iterator[str]:
    needed = max((phase.buttons for phase in phases), default=0)
    if needed > (have := len(rig.buttons.keys) if rig.buttons.present else 0):
        yield f"The protocol needs {needed} buttons, and the rig has {have}. Add to buttons.keys."
    if (height_deg := max((p.height_deg for p in phases), default=0)) > rig.screen.height_deg:
        yield (
            f"The protocol's pictures need {height_deg:.1f}° of height, and the screen has "
            f"{rig.screen.height_deg:.1f}°. Check screen.width_cm and screen.distance_cm, "
            "or make them smaller."
        )
    for tr_s in {phase.tr_s for phase in phases if phase.tr_s}:
        if rig.scanner.present and rig.scanner.tr_s not in (None, tr_s):
            yield f"tr_s is {tr_s:g} in the protocol, {rig.scanner.tr_s:g} in the rig. Change one."


def _timing_obstacles(
    phases: Iterable[Outline], rig: Rig, corrections: Mapping[str, Correction]
) -> Iterator[str]:
    lag_s = max((correction.lag_s for correction in corrections.values()), default=0)
    for phase in phases:
        if phase.notice_s < _NOTICE_S + lag_s:
            yield (
                f"In {phase.title}, a dose comes {phase.notice_s:g} s after the start or an "
                f"answer. Allow {_NOTICE_S + lag_s:g} s, to make the pump ready."
            )
        for (first_s, first), (second_s, _) in itertools.pairwise(phase.doses):
            least_s = max(rig.limits.spacing_s + LATEST_S, first.duration_s + _RELOAD_S) + lag_s
            if second_s - first_s < least_s - 1e-9:
                yield (
                    f"In {phase.title}, two doses start {second_s - first_s:.2f} s apart. The rig "
                    f"needs {least_s:.2f} s (see limits.spacing_s). Lengthen the trial."
                )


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
