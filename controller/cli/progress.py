"""A visit's progress, printed by its own thread so that a blocked terminal holds up nothing."""

import queue
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from rich.table import Table

from controller.bus.messages.base import Event
from controller.bus.messages.doses import PumpStopped
from controller.bus.messages.lifecycle import Alert
from controller.bus.messages.visit import Armed, PhaseEnd, RunOver
from controller.cli.output import backlogs, err, table
from controller.journal.scan_start import start_command
from controller.journal.summary import RunSummary
from controller.outputs.kinds import KINDS
from controller.visit.open_visit import OpenVisit

_REFRESH_S = 0.2
_CLEAR_LINE = "\r\x1b[K"
_CATCH_UP_S = 2.0
_Line = tuple[str, str]  # its text and its style


class Progress:
    def __init__(self, opened: OpenVisit) -> None:
        self._opened = opened
        self._lines: queue.SimpleQueue[_Line | threading.Event | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._print, daemon=True)
        opened.supervisor.listeners.append(self._hear)

    def __enter__(self) -> Self:
        self._thread.start()
        backlogs.append(self._catch_up)
        return self

    def __exit__(self, *_: object) -> None:
        backlogs.remove(self._catch_up)
        self._lines.put(None)
        self._thread.join(_CATCH_UP_S)

    def _catch_up(self) -> None:
        if self._thread.is_alive():
            self._lines.put(printed := threading.Event())
            printed.wait(_CATCH_UP_S)

    def _hear(self, event: Event) -> None:
        opened = self._opened
        if isinstance(event, Alert):
            style = "bold red" if event.level == "error" else "yellow"
            self._lines.put((f"{event.level.capitalize()}: {event.text}", style))
        elif isinstance(event, PumpStopped) and event.confirmed:
            self._lines.put((f"Pump {event.line}: confirmed stopped.", ""))
        elif isinstance(event, Armed) and event.volumes and not opened.launch.rig.scanner.mock:
            most = "" if opened.performing and opened.performing.exact else "up to "
            advice = opened.launch.rig.scanner.kind.when_armed
            self._lines.put((f"ARMED. {advice}: {most}{event.volumes} volumes.", "bold"))
        elif isinstance(event, RunOver) and not opened.launch.rig.scanner.mock:
            self._lines.put(("The run is over. Stop the scanner.", "bold"))
        elif isinstance(event, PhaseEnd):
            place = f"[{event.phase + 1}/{len(opened.visit.phases)}]"
            attempt = opened.history.attempts[-1]
            outcome = f"ended early. {event.problem}" if event.problem else "done"
            if event.problem and attempt.paused:
                outcome = "paused." + (" Stop the scanner." if attempt.start.tr_s else "")
            self._lines.put((f"{place} {attempt.title}: {outcome}", ""))
            if event.problem and start_command(attempt):
                self._lines.put(("pavctl had started the scan. Stop the scanner.", "bold"))

    def _print(self) -> None:
        live, showing = (
            err.is_terminal and not err.legacy_windows and not err.is_dumb_terminal,
            False,
        )
        with suppress(OSError):
            while True:
                try:
                    line = self._lines.get(timeout=_REFRESH_S)
                except queue.Empty:
                    line = ("", "")
                if showing:
                    err.file.write(_CLEAR_LINE)
                if isinstance(line, tuple) and line[0]:
                    err.print(line[0], style=line[1])
                status = status_line(self._opened) if live and line else ""
                showing = bool(err.file.write(status[: err.width - 1]))
                err.file.flush()
                if isinstance(line, threading.Event):
                    line.set()
                if line is None:
                    return


def status_line(opened: OpenVisit) -> str:
    attempt, phase = opened.history.current, opened.performing
    if not (attempt and phase):
        return ""
    parts = [f"{opened.state} {attempt.title}"]
    if attempt.train:
        of = f"/{attempt.start.volumes}" if attempt.start.volumes else ""
        parts.append(f"volume {max(attempt.train.volume, 0)}{of}")
        parts += [f"extra pulses {attempt.train.extra}"] if attempt.train.extra else []
    if phase.trials:
        parts.append(f"trial {attempt.trial}/{phase.last_trial}")
    for kind in KINDS:
        if planned := phase.outputs.get(kind.step):
            whole = sum(one.outcome == "completed" for one in attempt.of(kind))
            parts.append(f"{kind.plural} {whole}/{len(planned)}")
    if attempt.recording:
        gaze = opened.gaze
        fresh = gaze is not None and opened.clock.now() - gaze.t < 2
        parts.append(
            "pupil " + ("no data" if not fresh else "ok" if gaze and gaze.pupil else "lost")
        )
    return "  ".join(parts)


def run_table(runs: Sequence[RunSummary]) -> Table:
    stimuli = any(run.stimuli for run in runs)
    outputs = ["Doses"] * (not stimuli or any(run.doses for run in runs)) + ["Stimuli"] * stimuli
    made = table(
        ("", "Trials", "Volumes", *outputs, "Late", "Worst onset", "Pupil"),
        (_run_row(run, outputs) for run in runs),
    )
    if len(outputs) > 1:  # so that 80 columns break no word in two
        made.collapse_padding, made.columns[-2].max_width = True, 7
    return made


def _outcomes(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in counts.items()) or "-"


def _run_row(run: RunSummary, outputs: Sequence[str]) -> list[object]:
    volumes = "-" if run.volumes_received is None else str(run.volumes_received)
    if run.volumes_received is not None and run.volumes_expected:
        volumes += f"/{run.volumes_expected}"
    if run.time_zero_certain is False:
        volumes += ", time zero uncertain"
    if run.extra_pulses:
        volumes += f", {run.extra_pulses} extra"
    good = run.status in ("completed", "")
    remark = (" (kept)" if run.problem else "") if good else f" ({run.status.replace('_', ' ')})"
    return [
        (run.name or run.title) + remark,
        run.trials,
        volumes,
        *(_outcomes(run.doses if output == "Doses" else run.stimuli) for output in outputs),
        run.late_frames,
        "-" if run.worst_onset_error_ms is None else f"{run.worst_onset_error_ms:.1f} ms",
        "-" if run.pupil_coverage is None else f"{int(100 * run.pupil_coverage)}%",
    ]
