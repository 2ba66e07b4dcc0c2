"""ASC files, as SR Research's converter writes them and as labs then save them."""

import gzip
import io
import math
import zlib
from array import array
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from devices.tracker.files.recording import EyeEvent, Recording, to_samples
from labfiles.errors import BadInput
from labfiles.text import encoding_of

_EVENTS = {"BLINK": "blink", "FIX": "fixation", "SACC": "saccade"}
_EYES = {"L": "left", "R": "right"}
_RATES_HZ = (250, 500, 1000, 2000)
_GZIP = b"\x1f\x8b"
_HEAD_BYTES = 4096


def read_asc(path: Path) -> Recording:
    """Line by line, since an hour of both eyes is several hundred megabytes. It may be gzipped."""
    with path.open("rb") as stored:
        parser, packed = _Parser(path), stored.peek(2).startswith(_GZIP)
        file = gzip.GzipFile(fileobj=stored) if packed else stored
        try:
            head = file.peek(_HEAD_BYTES)[:_HEAD_BYTES]
            # Only a message's text can be beyond ASCII, so a wrong byte there is let pass.
            found = encoding_of(head)
            encoding = "utf-8" if found in (None, "ascii") else found
            _read_lines(io.TextIOWrapper(file, encoding, errors="replace"), parser)
        except EOFError:
            parser.recording.cut_short = True
        except (gzip.BadGzipFile, zlib.error) as error:
            raise BadInput(f"{path} is a damaged archive ({error}).", "Copy it again.") from None
    return parser.finish()


def _read_lines(lines: Iterable[str], parser: "_Parser") -> None:
    for number, line in enumerate(lines, 1):
        try:
            parser.take(line if number > 1 else line.lstrip("\ufeff"))
        except (ValueError, IndexError, KeyError):
            if line.endswith("\n"):
                parser.recording.unreadable_lines.append(number)
            else:
                parser.recording.cut_short = True


def _number(word: str) -> float:
    if word == ".":
        return math.nan
    return float(word.replace(",", "."))  # the converter follows the computer's locale


class _Parser:
    def __init__(self, path: Path) -> None:
        self.recording, self._path = Recording(), path
        self._flat: dict[str, array[float]] = {}
        self._eyes: list[array[float]] = []  # where this block's samples go
        self._in_block = False
        self._width = 0  # of the previous sample row
        self._last_ms = 0.0
        self._open_blinks: dict[str, float] = {}

    def take(self, line: str) -> None:
        if not (words := line.split()):
            return
        if words[0][0].isdigit():
            # Rows of numbers between blocks are a calibration's.
            if self._in_block or not (self.recording.blocks or line[0].isspace()):
                self._sample(words, whole=line.endswith("\n"))
        else:
            self._keyword(words[0].upper(), words, line)

    def _sample(self, words: list[str], whole: bool) -> None:
        if not self._eyes:
            raise BadInput(
                f"{self._path} has rows of numbers, and no START line to say which eye they are "
                "of. Give an EyeLink's EDF file, or convert it to ASC with events as well."
            )
        if not whole and len(words) < (self._width or 2 + 3 * len(self._eyes)):
            raise ValueError("cut short, perhaps inside a number")
        needed = words[: 1 + 3 * len(self._eyes)]
        try:
            values = list(map(float, needed))
        except ValueError:
            values = list(map(_number, needed))
        if len(values) <= 3 * len(self._eyes) or not math.isfinite(values[0]):
            raise ValueError("too few columns")
        for index, flat in enumerate(self._eyes):
            flat.append(values[0])
            flat.extend(values[1 + 3 * index : 4 + 3 * index])
        self._width, self._last_ms = len(words), values[0]
        self.recording.rows += 1

    def _keyword(self, key: str, words: list[str], line: str) -> None:
        recording = self.recording
        if key == "MSG":
            recording.messages.append((_number(words[1]), "".join(line.split(None, 2)[2:]).strip()))
        elif key in ("START", "SAMPLES", "EVENTS"):
            self._describe_block(key, [word.upper() for word in words])
        elif key == "END":
            self._close_blinks()
            self._in_block = False
        elif key == "PUPIL":
            recording.pupil = "area" if words[1].upper() == "AREA" else "diameter"
        elif key == "SBLINK":
            self._open_blinks[_EYES[words[1].upper()]] = _number(words[2])
        elif key[0] == "E" and key[1:] in _EVENTS:
            eye, start_ms, end_ms = _EYES[words[1].upper()], _number(words[2]), _number(words[3])
            _number(words[4])  # without its duration, the end may be cut short
            recording.events.append(EyeEvent(start_ms, end_ms, _EVENTS[key[1:]], eye))
            if key == "EBLINK":
                self._open_blinks.pop(eye, None)

    def _describe_block(self, key: str, words: list[str]) -> None:
        if key == "START" or not self._in_block:
            self.recording.blocks += 1
            self._in_block = True
        if key == "SAMPLES" and {"HREF", "PUPIL"} & set(words[1:2]):
            raise BadInput(
                f"{self._path} has {words[1]} positions, not gaze on the screen. "
                "Convert the EDF again with the converter's default, gaze."
            )
        eyes = [eye for eye in _EYES.values() if eye.upper() in words]
        if eyes and key != "EVENTS":
            self._eyes = [self._flat.setdefault(eye, array("d")) for eye in eyes]
        if "RATE" in words:
            rate_hz = _number(words[words.index("RATE") + 1])
            if 0 < rate_hz < 1e5 and round(rate_hz) not in self.recording.rates_hz:
                self.recording.rates_hz.append(round(rate_hz))

    def _close_blinks(self) -> None:
        """A blink that the recording ends in is a blink all the same."""
        for eye, start_ms in self._open_blinks.items():
            end_ms = max(start_ms, self._last_ms)
            self.recording.events.append(EyeEvent(start_ms, end_ms, "blink", eye))
        self._open_blinks.clear()

    def finish(self) -> Recording:
        recording = self.recording
        if not recording.blocks:
            raise BadInput(
                f"{self._path} holds no EyeLink recording: it has no START line. "
                "Give the tracker's EDF file, or an ASC file made from it."
            )
        self._close_blinks()
        recording.cut_short |= self._in_block
        recording.samples = {eye: to_samples(self._flat[eye]) for eye in sorted(self._flat)}
        longest = max(recording.samples.values(), key=len, default=())
        if not recording.rates_hz and not isinstance(longest, tuple) and len(longest) > 1:
            step_ms = np.median(np.diff(longest["tracker_ms"]))
            recording.rates_hz = [min(_RATES_HZ, key=lambda hz: abs(1000 / hz - step_ms))]
        return recording
