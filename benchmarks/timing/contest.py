"""One scan, performed by all three at once. Their pulses take turns, a third of a TR apart."""

import json
import math
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.timing import bare_bus, marker, monitor, trials
from benchmarks.timing.children import above_all, child, cpu_s, first_line
from benchmarks.timing.wires import Wires, serve
from controller.journal.history import History
from paradigms.plan.steps import Deliver, Show

CONTESTANTS = ("pavctl", "peer", "limit")
BARE_BUS = "bus"  # a further one, in the measures that cross the bus
STRETCH = 1 + trials.DRIFT_PPM / 1e6
_APART_S = 0.04  # between the log calls of the limit and of the bare bus


@dataclass
class Errors:
    """Every error of one contestant, in seconds."""

    pulse_stamp: list[float] = field(default_factory=list)
    dose_command: list[float] = field(default_factory=list)
    log_call: list[float] = field(default_factory=list)
    onset: list[float] = field(default_factory=list)
    stop: list[float] = field(default_factory=list)
    press_to_dose: list[float] = field(default_factory=list, kw_only=True)
    onsets_s: list[float] = field(default_factory=list)  # the planned time of each `onset`
    doses_dropped: int = 0
    cpu_percent: float | None = None
    marker_of_screen: list[float] = field(default_factory=list)
    marker_of_dose: list[float] = field(default_factory=list)

    @property
    def marker(self) -> list[float]:
        return self.marker_of_screen + self.marker_of_dose


def contest(folder: Path, duration_s: float) -> dict[str, Errors]:
    steps = trials.steps(duration_s)
    doses_s = [onset_s for onset_s, _, step in steps if isinstance(step, Deliver)]
    onsets_s = [onset_s for onset_s, _, step in steps if isinstance(step, Show) and step.event]
    wires = {name: Wires() for name in CONTESTANTS}
    with marker.recording() as recorder:
        zeros, cpu = _scan(folder, duration_s, wires, doses_s, onsets_s, recorder)

    attempt = History.read(folder / "data/sourcedata" / f"sub-{trials.SUBJECT.id}").attempts[-1]
    if not attempt.completed:
        raise RuntimeError(f"pavctl's run ended early: {attempt.end}")
    peer = json.loads((folder / "peer.json").read_text())
    stamps = {"pavctl": attempt.pulses, "peer": peer["pulses"]}
    flips = {"pavctl": [flip.t for flip in attempt.flips if flip.event], "peer": peer["flips"]}
    stamps["limit"] = json.loads((folder / "limit.stamp").read_text())
    results = {name: Errors(cpu_percent=cpu.get(name)) for name in CONTESTANTS}
    results["pavctl"].log_call = np.loadtxt(folder / "pavctl.log_calls").tolist()
    results["peer"].log_call = peer["log_calls"]
    results["limit"].log_call = json.loads((folder / "limit.log").read_text())
    for name, errors in results.items():
        wire, zero = wires[name], zeros[name]
        errors.pulse_stamp = [s - sent for s, sent in zip(stamps[name], wire.pulses, strict=True)]
        # The peer's drift is counted once, under `drift`: its doses are held to its own time line.
        due = zero + np.array(doses_s) * (1 if name == "peer" else STRETCH)
        errors.dose_command = [float(t - due[np.abs(due - t).argmin()]) for t in wire.runs]
        errors.doses_dropped = len(doses_s) - len(wire.runs)
        if name in flips:
            # A contestant's own stamp only says which swap was which; the time is the monitor's.
            frames = np.loadtxt(folder / f"{name}.frames")
            shown = frames[np.searchsorted(frames, np.array(flips[name]) + 1e-5) - 1]
            errors.onset = (shown - zero - np.array(onsets_s) * STRETCH).tolist()
            errors.onsets_s = onsets_s
            errors.marker_of_screen = recorder.errors_s(name, shown.tolist())
            errors.marker_of_dose = recorder.errors_s(name, wire.runs)
    return results | {BARE_BUS: Errors(log_call=json.loads((folder / "bus.log").read_text()))}


def _scan(
    folder: Path,
    duration_s: float,
    wires: dict[str, Wires],
    doses_s: list[float],
    onsets_s: list[float],
    recorder: marker.Recorder,
) -> tuple[dict[str, float], dict[str, float]]:
    """Returns each contestant's true time zero, and the CPU that it used."""
    ours, theirs, bare = everyone = list(wires.values())
    onset_s, lasts_s, _ = trials.steps(duration_s)[-1]
    volumes = math.ceil(round((onset_s + lasts_s) / trials.TR_S, 6))
    trials.write_rig(rig := folder / "rig.toml", ours.scanner_port, ours.pump_port)
    rig.write_text(rig.read_text() + recorder.rig_table)
    trials.write_protocol(protocol := folder / "protocol.toml", duration_s)
    with ExitStack() as stack:
        start = stack.enter_context
        bus = bare_bus.start_route(stack, "log", path=folder / "bus.log")
        console = start(
            child(
                "ours", "console", protocol, "--rig", rig, "--out", folder / "data", "--no-browser",
                DISPLAY=start(monitor.xvfb()), BENCHMARK_FOLDER=str(folder),
            )
        )  # fmt: skip
        ports = (theirs.scanner_port, theirs.pump_port, recorder.ports["peer"])
        peer = start(child("peer", folder, duration_s, *ports, DISPLAY=start(monitor.xvfb())))
        jobs = {
            job: start(child("limit", job, port, folder / f"limit.{job}"))
            for job, port in (("stamp", bare.scanner_port), ("dose", bare.pump_port), ("log", "-"))
        }
        viewer = start(child("viewer", first_line(console, everyone)))
        for process in (viewer, peer, *jobs.values()):
            first_line(process, everyone)

        began = time.perf_counter() + 3  # pavctl looks at its screen again before it arms
        zeros = {name: began + turn * trials.TR_S / 3 for turn, name in enumerate(wires)}
        for job, times_s in (("stamp", [0.0] * volumes), ("dose", doses_s), ("log", onsets_s)):
            times = [zeros["limit"] + STRETCH * planned_s for planned_s in times_s]
            print(json.dumps(times), file=jobs[job].stdin, flush=True)
        times = [zeros["limit"] + _APART_S + STRETCH * planned_s for planned_s in onsets_s]
        print(json.dumps(times), file=bus.stdin, flush=True)
        before = {"pavctl": cpu_s(console), "peer": cpu_s(peer)}
        with above_all():
            for volume in range(volumes):
                for name, wire in wires.items():
                    serve(everyone, zeros[name] + volume * trials.TR_S * STRETCH)
                    wire.pulse()
        used = {"pavctl": cpu_s(console), "peer": cpu_s(peer)}
        elapsed_s = time.perf_counter() - began
        waiting = (viewer, peer, bus, *jobs.values())
        serve(
            everyone, time.perf_counter() + 30, lambda: all(p.poll() is not None for p in waiting)
        )
    return zeros, {name: 100 * (used[name] - before[name]) / elapsed_s for name in used}
