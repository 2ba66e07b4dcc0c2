"""EDF files, through SR Research's own library, which eyelinkio ships and binds.

eyelinkio's reader replaces the timestamps with an even ramp, so only its bindings are used.
"""

import ctypes
import importlib.util
import multiprocessing
import os
from array import array
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

from devices.tracker.files.recording import EyeEvent, Recording, to_samples
from labfiles.errors import BadInput, need_extra

SIGNATURE = b"SR_RESEARCH"
_SAMPLE, _MESSAGE, _BLOCK = 200, 24, 30
_EVENTS = {4: "blink", 6: "saccade", 8: "fixation"}
_EYES = ("left", "right")
_HAS_EYE = (0x8000, 0x4000)
_HALF_MS_LATER = 0x0002


def read_edf(path: Path) -> Recording:
    """Read an EDF in a process of its own: the library prints, and a damaged file can crash it."""
    if not importlib.util.find_spec("eyelinkio"):
        need_extra("eyelinkio", "eyelink")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            recording = pool.submit(_read, path.resolve()).result()
        except BrokenProcessPool:
            recording = None
    if not (recording and recording.blocks):
        raise BadInput(
            f"{path} is damaged, or holds no recording. Fetch it from the tracker again, or try "
            "SR Research's converter with its -failsafe option and give the ASC file."
        )
    return recording


def _read(path: Path) -> Recording | None:
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    try:
        api = need_extra("eyelinkio.edf._edf2py", "eyelink")
    except OSError as error:
        raise BadInput(
            f"SR Research's EDF library does not load on this computer ({error}). "
            "Convert the file to ASC with their converter, and give that."
        ) from None
    os.chdir(path.parent)  # on Windows the library cannot open every folder's name
    error_code = ctypes.c_int(1)
    file = api.edf_open_file(os.fsencode(path.name), 2, 1, 1, ctypes.byref(error_code))
    if not file or error_code.value:
        return None
    try:
        return _gather(api, file)
    finally:
        api.edf_close_file(file)


def _gather(api: Any, file: Any) -> Recording:
    recording = Recording()
    flat: dict[str, array[float]] = defaultdict(lambda: array("d"))
    while kind := api.edf_get_next_data(file):
        if kind not in (_SAMPLE, _MESSAGE, _BLOCK, *_EVENTS):
            continue
        item = api.edf_get_float_data(file).contents
        if kind == _SAMPLE:
            sample = item.fs
            time_ms = sample.time + 0.5 * bool(sample.flags & _HALF_MS_LATER)
            recording.rows += 1
            for i, eye in enumerate(_EYES):
                if sample.flags & _HAS_EYE[i]:
                    flat[eye].extend((time_ms, sample.gx[i], sample.gy[i], sample.pa[i]))
        elif kind in _EVENTS:
            event = item.fe
            recording.events.append(
                EyeEvent(event.sttime, event.entime, _EVENTS[kind], _EYES[event.eye])
            )
        elif kind == _MESSAGE and item.fe.message:
            counted = item.fe.message.contents  # two bytes of length, then the text
            text = ctypes.string_at(ctypes.addressof(counted) + 2, max(counted.len, 0))
            recording.messages.append((item.fe.sttime, text.decode(errors="replace").strip("\0\n")))
        elif kind == _BLOCK:
            recording.cut_short = started = bool(item.rec.state)
            if started:
                recording.blocks += 1
                recording.pupil = "diameter" if item.rec.pupil_type else "area"
                if (rate_hz := round(item.rec.sample_rate)) not in recording.rates_hz:
                    recording.rates_hz.append(rate_hz)
    recording.samples = {eye: to_samples(flat[eye]) for eye in sorted(flat)}
    return recording
