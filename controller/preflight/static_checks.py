"""The checks that open no device."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from calibration import records
from controller.rig import feasibility
from controller.preflight.findings import Check, finding, mocked
from controller.rig.settings import Rig
from devices.clock import wall_time
from devices.ports import latency_ms
from devices.pumps.families import FAMILIES
from devices.pumps.gate import Correction
from devices.pumps.state import Ledger, RigState
from paradigms.walk import Outline

_PROMPT_MS = 2


def described(rig: Rig, folder: Path, phases: Sequence[Outline]) -> Iterator[Check]:
    """What the rig file, the calibrations in `folder` and the adapters' settings show."""
    rates = {dose.liquid: dose.rate_ml_min for phase in phases for _, dose in phase.doses}
    for name, line in rig.lines.items():
        device = f"line {name}"
        if line.mock:
            yield mocked(device)
            continue
        if FAMILIES[line.pump].experimental:
            yield Check(
                device, "warn", f"The {FAMILIES[line.pump].title} driver is experimental.",
                "Go through the first-contact checklist in docs/pumps.md.",
            )  # fmt: skip
        for problem, fix in records.concerns(
            folder, name, pump=line.pump, diameter_mm=line.bore_mm, liquid=line.liquid,
            rate_ml_min=rates.get(line.liquid), today=wall_time().date(),
        ):  # fmt: skip
            yield Check(device, "warn", problem, fix)
        yield from _latency(device, line.port)
    for device, source in (("scanner", rig.scanner), ("buttons", rig.buttons)):
        if not source.present:
            yield Check(device, "pass", "The rig file says that there is none.")
        elif source.mock:
            yield mocked(device)
        elif source.on_port:
            yield from _latency(device, source.port)
        elif not source.device:
            yield Check(
                device, "warn",
                f"Typing {' '.join(source.characters)} on any keyboard counts as this box.",
                "On Linux, give the box's name as device. Otherwise, do not type during a phase.",
            )  # fmt: skip
    if rig.screen.mock:
        yield mocked("screen")
    if not rig.tracker.present:
        yield Check("tracker", "pass", "The rig file says that there is none.")
    elif rig.tracker.mock:
        yield mocked("tracker")


def _latency(device: str, port: str) -> Iterator[Check]:
    if (held_ms := latency_ms(port) or 0) > _PROMPT_MS:
        yield Check(
            device, "warn", f"The USB adapter on {port} holds bytes back for up to {held_ms} ms.",
            "Set its latency timer to 1 ms: see docs/rig.md.",
        )  # fmt: skip


def feasible(rig: Rig, phases: Sequence[Outline], applied: Mapping[str, Correction]) -> list[Check]:
    if obstacles := feasibility.obstacles(phases, rig, applied):
        return [finding("protocol", "fail", obstacle) for obstacle in obstacles]
    total_ml = feasibility.counted_ml(phases, rig, applied)
    return [Check("protocol", "pass", f"Its {total_ml:.1f} ml of doses are within the limits.")]


def ledger(rig: Rig, state: RigState, needed_ml: Mapping[str, float]) -> Iterator[Check]:
    """What the gate remembers. A visit asks the operator to put each of these right."""
    if state.stopped:
        yield Check(
            "rig", "warn", f"STOP is latched ({state.stopped}).", "Reset it when the visit asks."
        )
    for name in rig.lines:
        device, entry = f"line {name}", state.lines.get(name, Ledger())
        refill = f"Fill it, then run: pavctl pump refill {name}"
        if alarm := state.alarms.get(name):
            fix = "Take the mouthpiece out, clear the line, reset and prime."
            yield Check(device, "warn", f"An alarm is latched: {alarm}", fix)
        if entry.left_ml is None:
            yield Check(device, "warn", "What the syringe holds is not known.", refill)
        elif entry.left_ml + 1e-9 < needed_ml.get(name, 0):
            message = f"It holds {entry.left_ml:.1f} ml; the visit takes {needed_ml[name]:.1f} ml."
            yield Check(device, "warn", message, f"Refill between runs, or now. {refill}")
        else:
            yield Check(device, "pass", f"The syringe holds {entry.left_ml:.1f} ml.")
        if not entry.primed:
            yield Check(device, "warn", "It is not primed.", f"Run: pavctl pump prime {name}")
