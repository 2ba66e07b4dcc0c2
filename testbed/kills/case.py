"""One kill, and all that must hold after it."""

import io
import os
import random
import signal
from collections.abc import Iterator
from contextlib import closing, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path

from controller.export.dataset import export
from controller.journal.files import journals
from controller.journal.history import History
from controller.runtime.host import VirtualHost
from devices.pumps.families import FAMILIES
from testbed.kills.room import Room
from testbed.kills.victim import visit_once

VICTIMS = ("all", "controller", "pumps", "journal", "engine", "all", "inputs", "tracker")
_MOMENTS = ("dose", "run", "run", "start", "run", "dose", "run")
MOST_LOST_S = 0.1
_LAST_DOSE_S = 9.5
_PATIENCE_S = 120.0
_ORPHAN_S = 8.0
_TRIES = 3


@dataclass
class Case:
    seed: int
    victim: str
    moment: str  # "start", "run", or "dose": just after a run command
    realtime_resume: bool = False
    lost_s: float = 0.0  # how long before the kill the first missing event happened
    strokes: int = 0
    retries: int = 0
    problems: list[str] = field(default_factory=list)


def draw_case(seed: int) -> Case:
    moment = _MOMENTS[seed % len(_MOMENTS)]
    return Case(
        seed, VICTIMS[seed % len(VICTIMS)], moment, realtime_resume=seed % 5 == seed // 5 % 5
    )


def run_case(case: Case, out: Path) -> Case:
    """On a loaded machine a run may end early by itself. That is no kill, so it is tried again."""
    for attempt in range(_TRIES):
        case.problems.clear()
        if _try_case(case, out.with_name(f"{out.name}-{attempt}")):
            break
        case.retries += 1
    return case


def _try_case(case: Case, out: Path) -> bool:
    with closing(Room(out, list(FAMILIES)[case.seed % len(FAMILIES)])) as room:
        room.launch()
        if (killed_at := _kill(room, case)) is None:
            case.problems.append(f"ended before the kill: {room.log.read_text()[-400:]}")
            return False
        if not room.wait(room.ended, _PATIENCE_S):
            case.problems.append("the controller did not end")
        if not room.wait(lambda: not room.processes(), _ORPHAN_S):
            case.problems.append(f"orphans: {room.processes()}")
        room.end_scan()
        motors = [pump.motor for pump in room.hardware.pumps.values()]
        if not room.wait(lambda: not any(motor.running for motor in motors), 2):
            case.problems.append("a pump ran on")
        case.problems += _check_journal(room, case, killed_at)
        if not case.problems:
            case.problems += _check_resume(room, case)
        if "Traceback" in room.log.read_text():
            case.problems.append(f"a traceback: {room.log.read_text()[-800:]}")
    return True


def _kill(room: Room, case: Case) -> float | None:
    rng, pumps = random.Random(f"{case.seed}/moment"), room.hardware.pumps.values()
    assert room.controller

    def victims() -> list[int]:
        assert room.controller
        if case.victim in ("all", "controller"):
            return [-room.controller.pid if case.victim == "all" else room.controller.pid]
        return [pid for pid, name in room.processes().items() if name == case.victim]

    room.wait(lambda: room.ended() or room.events(), _PATIENCE_S)
    room.wait(lambda: room.ended() or victims(), _PATIENCE_S)
    pids = victims()
    if case.moment == "dose":
        starts = rng.randint(1, 2)
        room.wait(lambda: room.ended() or room.armed_at, _PATIENCE_S)
        room.wait(lambda: sum(pump.motor.starts for pump in pumps) >= starts, _LAST_DOSE_S)
    elif case.moment == "run":
        room.wait(lambda: room.ended() or room.armed_at, _PATIENCE_S)
    room.wait(room.ended, rng.uniform(0, {"start": 1.5, "run": 12, "dose": 0}[case.moment]))
    if room.ended() or not pids:
        return None
    killed_at = room.clock.now()
    try:
        os.kill(pids[0], signal.SIGKILL)
    except ProcessLookupError:
        return None
    return killed_at


def _check_journal(room: Room, case: Case, killed_at: float) -> Iterator[str]:
    events, last = room.events(), dict[str, int]()
    for event in events:
        if event["seq"] != last.get(event["source"], 0) + 1:
            yield f"a gap in the journal: {event['source']} at {event['seq']}"
        last[event["source"]] = event["seq"]
    presses = sum(event["kind"] == "button.press" for event in events)
    case.lost_s = max([0, *(killed_at - t for t in room.pressed[presses : presses + 1])])
    if case.lost_s > MOST_LOST_S:
        yield f"events are missing from {1000 * case.lost_s:.0f} ms before the kill"
    for line, pump in room.hardware.pumps.items():
        intents = [e for e in events if e["kind"] == "dose.intent" and e["dose"]["line"] == line]
        for stroke in pump.motor.strokes:
            case.strokes += 1
            if not (own := [intent for intent in intents if intent["t"] < stroke.start]):
                yield f"no intent for {stroke}"
                continue
            intents.remove(own[-1])
            if stroke.travel_ml > own[-1]["commanded_ml"] + 1e-6:
                yield f"more than meant: {stroke}"
            if case.victim != "tracker" and stroke.start > killed_at + 0.6:
                yield f"dosing went on: {stroke}"
    if case.victim == "tracker" and room.controller and room.controller.returncode:
        yield f"the run did not go on without the tracker: {room.log.read_text()[-400:]}"


def _check_resume(room: Room, case: Case) -> Iterator[str]:
    before = {path: path.read_bytes() for path in journals(room.folder)}
    if before:  # a visit in which nothing happened is deleted
        export(room.out)
    began = any(event["kind"] == "phase.began" for event in room.events())
    if began and not any(room.out.glob("sub-01/func/*_events.tsv")):
        yield "the export has no events table"
    if case.realtime_resume:
        room.launch()
        room.wait(room.ended, _PATIENCE_S)
        status = room.controller and room.controller.returncode
        if not room.wait(lambda: not room.processes(), _ORPHAN_S):
            yield f"orphans after resuming: {room.processes()}"
    else:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            status = visit_once(room.out, room.rig, VirtualHost, room.protocol)
    history = History.read(room.folder)
    if status != 0 or not history.finished:
        yield f"resuming ended with {status}: {room.log.read_text()[-400:]}"
    given = [d.intent.trial for d in history.doses.values() if d.intent and d.outcome != "dropped"]
    if len(given) > len(set(given)):
        yield f"a trial was dosed twice: {given}"
    true_ml = sum(s.liquid_ml for p in room.hardware.pumps.values() for s in p.motor.strokes)
    if history.total_ml < true_ml - 1e-6:
        yield f"the total is {history.total_ml} ml, truly {true_ml} ml"
    yield from (f"{path.name} changed" for path, was in before.items() if path.read_bytes() != was)
