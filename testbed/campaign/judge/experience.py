"""The dataset tells what the participant saw, heard and did, and when. So did the protocol."""

import wave
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from devices.display.scene import Picture
from testbed.campaign.judge.attempts import (
    FRAME_S,
    Attempt,
    Screen,
    attempts_of,
    maybe_unrecorded,
    scanner_zero,
)
from testbed.campaign.judge.dataset import NONE, Row
from testbed.campaign.judge.evidence import BOX_S, JournalLine, lately_for_this_person
from testbed.campaign.judge.responses import wrong_presses, wrong_ratings
from testbed.campaign.lab import Lab
from testbed.campaign.outputs import plan
from testbed.campaign.senses import Heard

_FIT_S = 0.003  # what a line through a short scan's pulses may be off by
_OUTPUTS = ("dose_status", "stimulus_status", "sound_status")
_LATEST_SOUND_S = 0.1


def untrue(lab: Lab, lines: list[JournalLine]) -> Iterator[str]:
    attempts = list(attempts_of(lab, lines))
    for attempt in attempts:
        yield from _unmatched_screens(lab, attempt)
        yield from _missing_outputs(lab, attempt)
        timed = [
            (screen, row)
            for screen in attempt.screens
            for row in attempt.rows_of(screen.event, screen.trial)
            if not _engine_gone(lab, screen.t, screen.t)
        ]
        if not timed:
            continue
        # The tables' own zero. It is judged once, and then all else is judged closely against it.
        zero = timed[0][0].t - float(timed[0][1]["onset"])
        yield from _wrong_zero(lab, attempt, zero)
        for screen, row in timed:
            yield from _wrong_screen(lab, attempt, screen, row, zero)
        yield from _wrong_sounds(lab, attempt, zero)
        yield from wrong_presses(lab, attempt, zero)
    yield from wrong_ratings(lab, attempts)


def _unmatched_screens(lab: Lab, attempt: Attempt) -> Iterator[str]:
    for screen in attempt.screens:
        rows = len(attempt.rows_of(screen.event, screen.trial))
        unnoted = maybe_unrecorded(lab, screen.t) or _engine_gone(lab, screen.t, screen.t)
        if rows > 1 or not (rows or unnoted):
            yield f"table of screens: {rows} rows for {screen}"
    seen = {(screen.event, str(screen.trial)) for screen in attempt.screens}
    for row in attempt.events:
        is_screen = all(row.get(status, NONE) == NONE for status in _OUTPUTS)
        if is_screen and (row["trial_type"], row["trial"]) not in seen:
            yield f"table of screens: {row['trial_type']} of trial {row['trial']} was never shown"


def _missing_outputs(lab: Lab, attempt: Attempt) -> Iterator[str]:
    """In a completed attempt, all that the protocol asks for has a row, if only as dropped."""
    asked = ["shock", *["tone"] * int(lab.setup.asked("sound"))] if lab.setup.prompt else ["us"]
    asked = asked[lab.setup.squeezing :]  # there, only a squeeze calls for the shock
    for trial in sorted({screen.trial for screen in attempt.screens if attempt.completed}):
        for event in asked:
            if (rows := len(attempt.rows_of(event, trial))) != 1:
                yield f"table of events: {rows} rows for {event} of trial {trial}, {attempt.visit}"


def _wrong_zero(lab: Lab, attempt: Attempt, zero: float) -> Iterator[str]:
    first_at = attempt.screens[0].t
    if lab.setup.protocol.get("tr_s", True) is None:
        true, slack_s = first_at, (1 + lab.setup.queued_swaps) * FRAME_S + _FIT_S
        known = not _engine_gone(lab, attempt.start, first_at)
    else:
        true, slack_s = scanner_zero(lab, first_at) or 0, BOX_S
        known = bool(true)
    if known and abs(zero - true) > slack_s:
        yield f"wrong time zero: {zero:.3f} in {attempt.visit}, truly {true:.3f}"


def _wrong_screen(
    lab: Lab, attempt: Attempt, screen: Screen, row: Row, zero: float
) -> Iterator[str]:
    if abs(zero + float(row["onset"]) - screen.t) > _FIT_S:
        yield f"wrong onset: {row['onset']} for {screen}, truly {screen.t - zero:.3f} s"
    shown = [picture.name for picture in screen.scene.find(Picture)]
    if _pictures_in(lab, row) != shown:
        yield f"wrong picture: {row['stim_file']} for {screen}, truly {shown}"
    broke_off = screen is attempt.screens[-1] and not attempt.completed
    if broke_off or _engine_gone(lab, screen.t, screen.end) or maybe_unrecorded(lab, screen.end):
        return
    lasted_s = screen.end - screen.t
    if row["duration"] == NONE or abs(float(row["duration"]) - lasted_s) > _FIT_S:
        yield f"wrong duration: {row['duration']} for {screen}, truly {lasted_s:.3f} s"
    shortest_s, longest_s = lab.setup.lasts_s(screen.event)
    slack_s = (2 + lab.setup.queued_swaps) * FRAME_S + BOX_S
    upset = lab.log.gone(attempt.start, screen.end, "inputs", "engine")
    if not (upset or shortest_s - slack_s <= lasted_s <= longest_s + slack_s):
        yield f"not the protocol's screen: {screen} lasted {lasted_s:.3f} s"


def _pictures_in(lab: Lab, row: Row) -> list[str]:
    """The protocol's names for the picture that a row's file really holds."""
    if row["stim_file"] == NONE:
        return []
    protocol, path = lab.setup.loaded, lab.out / "stimuli" / row["stim_file"]
    if not path.exists():
        return ["a missing file"]
    with Image.open(path) as file:
        pixels = file.convert("RGBA").tobytes()
    pictures = protocol.paradigm.stimuli(protocol.settings)
    return [name for name, picture in pictures.items() if picture.tobytes() == pixels]


def _wrong_sounds(lab: Lab, attempt: Attempt, zero: float) -> Iterator[str]:
    """Each trial's sound starts with its last screen."""
    heard = [h for h in lab.senses.heard if attempt.start <= h.start < min(h.end, attempt.end)]
    for row in (row for row in attempt.events if row.get("sound_status", NONE) != NONE):
        status, t = row["sound_status"], zero + float(row["onset"])
        slack_s = _LATEST_SOUND_S if status == "unknown" else _FIT_S
        sound = next((one for one in heard if abs(one.start - t) <= slack_s), None)
        if sound and status != "dropped":
            heard.remove(sound)
            yield from _wrong_sound(lab, attempt, row, sound)
        elif status in ("completed", "cut"):
            yield f"table of sounds: nothing was heard at {t:.3f}, in trial {row['trial']}"
    last_at = attempt.screens[-1].t + plan.SCREENS_S["during"] + _LATEST_SOUND_S
    for sound in (one for one in heard if one.start <= last_at):  # level checks come later
        if not maybe_unrecorded(lab, sound.start - 0.5):
            yield f"table of sounds: no row for the one at {sound.start:.3f}"


def _wrong_sound(lab: Lab, attempt: Attempt, row: Row, sound: Heard) -> Iterator[str]:
    name, samples = (
        plan.sound_of(int(row["trial"])),
        _samples(lab.out / "stimuli" / row["stim_file"]),
    )
    if row["stim_file"] != f"{name}.wav" or not np.array_equal(
        np.rint(sound.samples[:, 0] * 32767), samples
    ):
        yield f"wrong sound: {row['stim_file']} at {sound.start:.3f}, in trial {row['trial']}"
    if not lately_for_this_person(lab, "sound-checked", sound.start):
        yield f"without a fresh sound check: at {sound.start:.3f}"
    lasted_s, status = sound.end - sound.start, row["sound_status"]
    if status != "unknown" and (
        abs(float(row["duration"]) - lasted_s) > _FIT_S
        or (status == "completed" and lasted_s < plan.SOUND_S - _FIT_S)
    ):
        yield f"wrong duration: {status}, {row['duration']} for a sound of {lasted_s:.3f} s"
    for screen in attempt.screens:
        own = (screen.event, str(screen.trial)) == ("rest", row["trial"])
        off_s = abs(sound.start - screen.t) * (not _engine_gone(lab, attempt.start, screen.t))
        if own and off_s > _LATEST_SOUND_S + FRAME_S:
            yield f"not the protocol's sound: at {sound.start:.3f}, for {screen}"


def _samples(path: Path) -> np.ndarray:
    with wave.open(str(path)) as file:
        every = np.frombuffer(file.readframes(file.getnframes()), np.int16)
        return every[:: file.getnchannels()]


def _engine_gone(lab: Lab, start: float, end: float) -> bool:
    """A hang within a swap is stamped late, and no software can know."""
    return lab.log.gone(start - 4 * FRAME_S, end + 4 * FRAME_S, "engine")
