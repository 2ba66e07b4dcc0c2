"""What the gate's state says of STOP, the lines and the mouthpiece."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime

from calibration.records import failure_key
from controller.bus.messages.findings import Check, Status
from controller.preflight.supply import Supply
from controller.rig.launch import Launch
from devices.pumps.ledger import Ledger
from devices.pumps.state import RigState

_WITH_MOUTHPIECE_OUT = ("new_tube", "flush", "load", "prime")


def liquid_checks(
    launch: Launch, state: RigState, supplies: Mapping[str, Supply | None], now: datetime
) -> list[Check]:
    """The findings about STOP and the lines in `supplies`.

    A line bars the next phase if that gives liquid from it.
    """
    checks = list(_latches(state))
    for name, supply in supplies.items():
        ledger = state.lines.get(name) or Ledger()
        own = [*_line(launch, name, ledger, supply, now), *_weighing(name, ledger)]
        due = bool(supply and supply.next_ml)
        checks += [replace(check, line=name, bars=due and check.bars) for check in own]
    return checks


def mouthpiece_checks(
    state: RigState, person: str, others: list[Check], *, dosing: bool, seen: bool
) -> Iterator[Check]:
    """The one thing to do with the mouthpiece now, given the `others` on the list.

    `dosing` is whether the next phase gives liquid, and `seen` whether the operator has said
    where the mouthpiece is since pavctl was started.
    """
    due = [check for check in others if check.bars and check.line]
    if state.mouthpiece_in and not state.in_mouth_of(person):
        message = "The mouthpiece was last noted as in, but not for this participant."
        bars = dosing or bool(state.alarms)
        yield Check("rig", "warn", message, "Say where it is.", step="locate_mouthpiece", bars=bars)
    elif state.mouthpiece_in:
        if state.alarms or any(check.step in _WITH_MOUTHPIECE_OUT for check in due):
            fix = "Take the mouthpiece out first."
            yield Check("rig", "warn", "A line needs work.", fix, step="mouthpiece_out", bars=True)
        elif not seen:
            message = "The mouthpiece was noted as in before the restart."
            fix = "Say where it is."
            yield Check("rig", "warn", message, fix, step="locate_mouthpiece", bars=dosing)
    elif dosing and not due:
        fix = "Put it in."
        yield Check("rig", "warn", "The mouthpiece is out.", fix, step="mouthpiece_in", bars=True)


def _latches(state: RigState) -> Iterator[Check]:
    for name, alarm in state.alarms.items():
        message, fix = f"Line {name}: {alarm}", "Clear the line, then reset."
        yield Check(f"line {name}", "warn", message, fix, step="reset", line=name, bars=True)
    if state.stopped:
        message = f"STOP is latched ({state.stopped})."
        yield Check("rig", "warn", message, "Reset it to go on.", step="reset", bars=True)


def _line(
    launch: Launch, name: str, ledger: Ledger, supply: Supply | None, now: datetime
) -> Iterator[Check]:
    device, left_ml = f"line {name}", ledger.left_ml or 0
    unready = ledger.unready(name, launch.rig.lines[name], launch.person, now)
    loaded = not (unready and unready.needs_load)
    tube_first = unready and unready.step in ("measure_tube", "new_tube")
    if supply and supply.chosen_in and not (ledger.wrong or tube_first):
        yield Check(device, "pass", f"Its liquid is chosen in {supply.chosen_in}. Load it then.")
        return
    short_ml = max(supply.next_ml, supply.prime_ml) - left_ml if supply and loaded else 0
    if short_ml > 1e-6:
        message = f"Line {name} is {short_ml:.2f} ml short."
        yield Check(device, "warn", message, "Refill it.", step="load", bars=True)
    if unready:
        status: Status = "fail" if ledger.wrong and not tube_first else "warn"
        yield Check(device, status, unready.cause, unready.remedy, step=unready.step, bars=True)
    holds = f"The syringe holds {left_ml:.1f} ml. " if loaded else ""
    takes = f"The visit still takes {supply.needed_ml:.1f} ml." if supply else ""
    if supply and supply.refill_before and short_ml <= 1e-6:
        fix = f"Refill it before {' and before '.join(supply.refill_before)}."
        yield Check(device, "warn", holds + takes, fix)
    elif holds or takes:
        yield Check(device, "pass", (holds + takes).strip())


def _weighing(name: str, ledger: Ledger) -> Iterator[Check]:
    if (weighed := ledger.weighed) and not weighed.passed:
        off = "" if weighed.bias_percent is None else f": {weighed.bias_percent:+.1f} %"
        key = f"weigh-check/{name}/{weighed.number}/{weighed.bias_percent}"
        if weighed.calibration:  # one reason will do for both findings of that failure
            key = failure_key(name, weighed.calibration)
        yield Check(
            f"line {name}", "fail", f"Line {name} failed its last weigh-check{off}.",
            "Look for air or a leak and weigh again, or calibrate it.",
            step="weigh", bars=True, key=key,
        )  # fmt: skip
