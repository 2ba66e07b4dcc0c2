"""The spreadsheet's rows as trials. Every mistake is named by its row and column."""

import difflib
import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

from labfiles.errors import BadInput
from labfiles.tables import Row, heading_key
from paradigms.builtin.trials.settings import Trials
from paradigms.media import pictures, sounds
from paradigms.plan.steps import Cell, Deliver, Stimulate
from paradigms.plan.trial_lists import cell_of, list_rows

EXAMPLE = Path(__file__).with_name("example.csv")
REQUIRED = ("cue", "cue_s", "iti_s")
OPTIONAL = (
    "run", "trial_type", "trace_s", "outcome_s", "rating", "liquid", "volume_ml", "sound",
    "stimulus", "pulses",
)  # fmt: skip
# Headings that a lab would mean as one of ours. Passed on as data, they would give no US.
_MEANT = {"trace": "trace_s", "trace_ms": "trace_s", "volume": "volume_ml", "shock": "stimulus"}
_TAKEN = ("onset", "duration", "trial", "planned_onset", "response_time")
_NO, _YES = ("0", "no", "n", "nein"), ("1", "yes", "y", "x", "ja")
RATING_ENDS_EARLY_S = 0.5  # before the cue, so that no answer holds the US up
_LEAST_RATING_S = 1.0
_MOST_ERRORS, _MOST_RUNS, _FRACTALS = 20, 100, 22


@dataclass(frozen=True)
class Medium:
    """A picture or sound as the list names it. Its `name` depends on no file."""

    kind: Literal["picture", "fractal", "sound", "made"]  # "made" is our own tone or noise
    name: str
    typed: str


@dataclass(frozen=True)
class ListedTrial:
    row: Row
    run: int
    event: str
    cue: Medium
    cue_s: float
    trace_s: float
    outcome_s: float
    iti_s: float
    question: str
    dose: Deliver | None
    sound: Medium | None
    stimulus: Stimulate | None
    columns: dict[str, Cell]  # the lab's own


def read_list(path: Path, settings: Trials) -> list[ListedTrial]:
    rows = list_rows(path, REQUIRED)
    errors = _heading_errors(path, rows[0])
    trials = [_RowReader(row, settings, errors).trial() for row in rows]
    raise_all(errors)
    return trials


def raise_all(errors: list[str]) -> None:
    if errors:
        more = len(errors) - _MOST_ERRORS
        raise BadInput("\n".join(errors[:_MOST_ERRORS] + [f"And {more} more."] * (more > 0)))


def _own_columns(row: Row) -> dict[str, str]:
    """The name in the events table of each column that is the lab's own, by its key."""
    names = {}
    for key in row.headings:
        if key not in (*REQUIRED, *OPTIONAL):
            name = re.sub(r"\W+", "_", key.replace("+", "plus").replace("-", "minus"))
            names[key] = f"list_{name}" if name in (*_TAKEN, "reinforced") else name
    return names


def _heading_errors(path: Path, row: Row) -> list[str]:
    errors, absent = [], [column for column in OPTIONAL if column not in row.cells]
    ours = (*REQUIRED, *OPTIONAL)
    for key in (names := _own_columns(row)):
        close = difflib.get_close_matches(key.lower(), absent, 1, 0.82)
        if (meant := _MEANT.get(key) or next(iter(close), None)) in absent:
            errors.append(
                f"{path}, column {row.headings[key]}: is that meant to be {meant}? Call it so. "
                f"If it is only data, give it another name, or add an empty column {meant}."
            )
        if list(names.values()).count(names[key]) > 1 or heading_key(key) in ours:
            errors.append(f"{path}, column {row.headings[key]}: another is too alike. Rename it.")
    return errors


class _RowReader:
    """Notes each mistake in `errors`, and goes on with a stand-in."""

    def __init__(self, row: Row, settings: Trials, errors: list[str]) -> None:
        self._row, self._settings, self._errors = row, settings, errors

    def trial(self) -> ListedTrial:
        row, settings = self._row, self._settings
        question = row["rating"] if self._says("rating") else ""
        if question.casefold() in _YES or cell_of(row, "rating") == 1:
            self._wrong("rating", "write the question itself here, or leave the cell empty.")
        during = question and settings.rating_when == "cue"
        cue_s = self._seconds(
            "cue_s", None, _LEAST_RATING_S + RATING_ENDS_EARLY_S if during else 0.01
        )
        outcome_s, dose = self._seconds("outcome_s", settings.outcome_s, 0.05), self._dose()
        if dose and dose.duration_s > outcome_s:
            self._wrong("volume_ml", f"it takes {dose.duration_s:g} s. Make outcome_s that long.")
        if row.is_missing("cue"):
            self._wrong("cue", "the cell is empty. Name a picture or a sound, or delete the row.")
        own = {
            name: self._tried(functools.partial(cell_of, row, key), None)
            for key, name in _own_columns(row).items()
        }
        return ListedTrial(
            row, self._whole("run", None if "run" in row.cells else 1, _MOST_RUNS),
            "cue" if row.is_missing("trial_type") else row["trial_type"],
            self._medium("cue"), cue_s, self._seconds("trace_s", 0, 0), outcome_s,
            self._seconds("iti_s", None, 0), question, dose,
            self._medium("sound") if self._says("sound") else None, self._stimulus(), own,
        )  # fmt: skip

    def _dose(self) -> Deliver | None:
        row, settings = self._row, self._settings
        volume_ml = settings.volume_ml
        if not row.is_placeholder("volume_ml"):
            volume_ml = self._tried(lambda: row.number("volume_ml", unit="ml", low=0, high=60), 0)
        if not self._says("liquid"):
            if "liquid" not in row.cells and not row.is_placeholder("volume_ml") and volume_ml:
                self._wrong("volume_ml", "of which liquid? Add a column liquid.")
            return None
        if row["liquid"].casefold() in _YES or not isinstance(cell_of(row, "liquid"), str):
            self._wrong("liquid", "write the liquid's name, as the rig file has it.")
        liquid = row["liquid"].lower()
        return (
            Deliver(liquid, volume_ml, settings.rate_ml_min, "us", wait=False)
            if volume_ml
            else None
        )

    def _stimulus(self) -> Stimulate | None:
        row, settings = self._row, self._settings
        if not self._says("stimulus"):
            return None
        usual = row["stimulus"].casefold() in _YES or cell_of(row, "stimulus") == 1
        if not (usual or re.fullmatch(r"[^\W\d][\w-]{0,39}", row["stimulus"])):
            self._wrong("stimulus", "write 1, 0, or a stimulator's name as the rig file has it.")
        name = settings.stimulator if usual else str(row["stimulus"])
        pulses = self._whole("pulses", settings.pulses, 100)
        return Stimulate(name, pulses, settings.pulse_interval_s, "us")

    def _medium(self, column: str) -> Medium:
        typed = str(self._row[column])
        path = PureWindowsPath(typed)  # which takes either slash
        known = path.suffix.lower() in (*pictures.SUFFIXES, *sounds.SUFFIXES)
        # The name gets published. A folder beside the list is a part of it, as in happy/01.png,
        # but where a file lies on the lab's computer is not.
        named = path.name if path.anchor or ".." in path.parts else typed
        name = pictures.media_name(named.removesuffix(path.suffix * known)).strip("-_")[-60:]
        if typed.casefold() in ("tone", "noise"):
            return Medium("made", name, typed)
        if column == "sound" or path.suffix.lower() in sounds.SUFFIXES:
            return Medium("sound", name.strip("-_"), typed)
        if not known and (fractal := re.fullmatch(r"fractal[-_]?(\d{1,9})", name)):
            if not 1 <= int(fractal[1]) <= _FRACTALS:
                self._wrong(column, f"the fractals go from 1 to {_FRACTALS}.")
            return Medium("fractal", f"fractal-{int(fractal[1]):02}", typed)
        return Medium("picture", name.strip("-_"), typed)

    def _says(self, column: str) -> bool:
        """Whether the cell says anything.

        An empty one does not, nor do 0, no, none and the like.
        """
        row = self._row
        if row.is_placeholder(column) or row[column].casefold() in _NO:
            return False
        return bool(self._tried(lambda: cell_of(row, column), 0))

    def _seconds(self, column: str, usual: float | None, least_s: float) -> float:
        if usual is not None and self._row.is_placeholder(column):
            return usual
        read = functools.partial(self._row.number, column, unit="s", low=least_s, high=600)
        return float(self._tried(read, 600))

    def _whole(self, column: str, usual: int | None, most: int) -> int:
        if usual is not None and self._row.is_placeholder(column):
            return usual
        if (number := self._tried(lambda: self._row.number(column, low=1, high=most), 1)) % 1:
            self._wrong(column, f"{self._row[column]!r} is not a whole number. Correct it.")
        return int(number)

    def _tried(self, read: Callable[[], object], stand_in: int | None) -> Any:
        try:
            return read()
        except BadInput as error:
            self._errors.append(str(error))
            return stand_in

    def _wrong(self, column: str, problem: str) -> None:
        self._errors.append(str(self._row.error(column, problem)))
