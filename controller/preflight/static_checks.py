"""The checks that open no device."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from calibration import records
from controller.bus.messages.base import INPUTS, SIGNALS
from controller.bus.messages.findings import Check
from controller.preflight.findings import finding, mocked
from controller.rig import feasibility
from controller.rig.settings import Rig
from devices.gate.doses import Correction
from devices.ports import latency_ms
from devices.pumps.families import FAMILIES
from devices.scanner.sources import Scanner
from paradigms.loading.catalogue import Protocol
from paradigms.walking.walk import Outline

_PROMPT_MS = 2


def described(rig: Rig, folder: Path, phases: Sequence[Outline], now: datetime) -> Iterator[Check]:
    """What the rig file, the calibrations in `folder` and the adapters' settings show."""
    doses = [dose for phase in phases for _, dose in phase.doses]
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
        for concern in records.concerns(
            folder, name, pump=line.pump, diameter_mm=line.bore_mm, liquid=line.liquid,
            rates_ml_min={one.rate_ml_min for one in doses if one.liquid == line.liquid}, now=now,
        ):  # fmt: skip
            yield Check(
                device, "fail" if concern.fault else "warn", concern.problem, concern.fix,
                step="calibrate", line=name, bars=bool(concern.key), key=concern.key,
                affects_data=concern.doubt, bench_waives=concern.unmeasured,
            )  # fmt: skip
    for device, source in (("scanner", rig.scanner), ("buttons", rig.buttons)):
        if not source.present:
            continue
        if source.mock:
            yield mocked(device)
        elif source.on_port:
            yield from _latency(device, source.port, INPUTS)
        elif source.has_box and not source.device:
            yield Check(
                device, "warn",
                f"Typing {' '.join(source.characters)} on any keyboard counts as this box.",
                "On Linux, give the box's name as device. Otherwise, do not type during a phase.",
            )  # fmt: skip
    yield from _scan_kind(rig.scanner)
    yield from (mocked(name) for name, output in rig.trigger_outputs.items() if output.mock)
    for name, signal in rig.signals.items():
        if signal.mock:
            yield mocked(f"signal {name}")
        elif signal.port:
            yield from _latency(f"signal {name}", signal.port, SIGNALS)
    if rig.sound and rig.sound.mock:
        yield mocked("sound")
    if rig.screen.mock:
        yield mocked("screen")
    if rig.tracker.present and rig.tracker.mock:
        yield mocked("tracker")


def _scan_kind(scanner: Scanner) -> Iterator[Check]:
    """What a scanner of this kind cannot tell."""
    kind = scanner.kind
    if scanner.present and kind.pulses != "every":
        unseen = "stops" if scanner.has_box else "stops or never starts"
        yield Check(
            "scanner", "warn",
            f"Time zero comes from {kind.time_zero}. Drift is not corrected, and a run goes on, "
            f"with its doses, if the scan {unseen}.",
            "Watch the scanner, and press STOP then. If it can send a pulse per volume, use that.",
        )  # fmt: skip
    elif scanner.present and kind.pulses_per_volume > 1:
        yield Check("scanner", "pass", f"Time is kept by {kind.time_zero}.")


def _latency(device: str, port: str, worker: str) -> Iterator[Check]:
    """An input is timed as it arrives. A dose is timed as it is sent, which no adapter holds up."""
    if (held_ms := latency_ms(port) or 0) > _PROMPT_MS:
        yield Check(
            device, "warn", f"The USB adapter on {port} holds bytes back for up to {held_ms} ms.",
            "Set its latency timer to 1 ms: see docs/rig.md.", worker, "set_latency", bars=True,
            key=f"latency/{port}/{held_ms}", affects_data=True, bench_waives=True,
        )  # fmt: skip


def feasible(
    rig: Rig,
    phases: Sequence[Outline],
    applied: Mapping[str, Correction],
    protocol: Protocol | None = None,
) -> list[Check]:
    if problems := list(feasibility.problems(phases, rig, applied, protocol)):
        return [finding("protocol", "fail", problem) for problem in problems]
    total_ml = feasibility.counted_ml(phases, rig, applied)
    doses = f" Its {total_ml:.1f} ml of doses are within the limits." if total_ml else ""
    return [Check("protocol", "pass", f"The rig can carry it out.{doses}")]
