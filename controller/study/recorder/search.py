"""Finding a visit's runs in a recording."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from controller.export.source import Source
from controller.export.tables.events import has_timeline
from controller.journal.attempt import Attempt
from controller.journal.markers import marker_records
from controller.study.recorder.marks import read_markers, read_pulses
from controller.study.recorder.order import Choice, Option, choose
from controller.study.recorder.places import FEWEST, Finder, Sent
from controller.study.recorder.recording import Recording
from labfiles.errors import BadInput

By = Literal["markers", "pulses"]
_TOLD_WITHIN_S = 0.2


class Search:
    """A run is known by its place among the source's attempts."""

    def __init__(self, source: Source, recording: Recording, by: By) -> None:
        self.source, self.by = source, by
        timed = {n: one for n, one in enumerate(source.attempts) if has_timeline(source, one)}
        if by == "markers":
            every = {run: self._markers(attempt) for run, attempt in timed.items()}
            lines = np.bitwise_or.reduce([0, *(c for one in every.values() for c in one.codes)])
            self.marks = read_markers(recording.sync, int(lines))
        else:
            every = {run: self._pulses(attempt) for run, attempt in timed.items()}
            self.marks = read_pulses(recording.sync[0])
        self.sent: dict[int, Sent] = {}
        for run, one in every.items():
            codes = self.marks.as_recorded(one.codes)
            if len(one.codes):
                self.sent[run] = Sent(one.times_s[codes > 0], codes[codes > 0])
        self._finder = Finder(self.marks, recording.length_s)
        self.options = [option for run in self.sent for option in self._options(run)]

    @property
    def is_possible(self) -> bool:
        return any(len(one.codes) >= FEWEST for one in self.sent.values())

    def name(self, run: int) -> str:
        return self.source.name_of(self.source.attempts[run])

    def choose(self, told_s: Mapping[str, float]) -> Choice:
        """`told_s` has the time in the recording of some runs' time zero, by their names."""
        options = self.options
        for name, zero_s in told_s.items():
            told = self._told(name, zero_s)
            options = [told] + [
                one
                for one in options
                if (one.run < told.run and one.place.last_s < told.place.first_s)
                or (one.run > told.run and one.place.first_s > told.place.last_s)
            ]
        return choose(options, self._finder.tolerance_s)

    def is_outweighed(self, choice: Choice) -> bool:
        """Whether more markers with the codes of runs that were not found lie unexplained, than
        the found runs explain. What was found is then a phase that is the same for everyone."""
        placed, marks = choice.certain + choice.doubtful, self.marks
        lacking = (one for run, one in self.sent.items() if all(run != p.run for p in placed))
        loose = marks.from_rest & np.isin(marks.codes, [c for one in lacking for c in one.codes])
        for one in placed:
            loose &= (marks.times_s < one.place.first_s) | (marks.times_s > one.place.last_s)
        return bool(loose.sum() > sum(len(one.place.found) for one in placed))

    def _told(self, name: str, zero_s: float) -> Option:
        runs = {self.name(run).casefold(): run for run in self.sent}
        if (run := runs.get(name.casefold())) is None:
            raise BadInput(f"--at names no run in {name!r}.", f"Use one of: {'; '.join(runs)}.")
        own = {abs(one.place.fit.zero - zero_s): one for one in self.options if one.run == run}
        if min(own, default=np.inf) > _TOLD_WITHIN_S:
            raise BadInput(
                f"The {self.by} of {name} do not fit at {zero_s:g} s.", "Import it without --at."
            )
        return replace(told := own[min(own)], place=replace(told.place, needs_proof=False))

    def _options(self, run: int) -> list[Option]:
        attempt, sent = self.source.attempts[run], self.sent[run]
        if self.by == "pulses" and attempt.train:
            places = self._finder.by_pulses(sent, attempt.train.tr_s)
        else:
            places = self._finder.by_markers(sent)
        timebase, launch = self.source.timebase(attempt), self.source.launch_of(attempt).launch
        assert timebase
        return [Option(run, place, launch, timebase) for place in places]

    def _markers(self, attempt: Attempt) -> Sent:
        timebase = self.source.timebase(attempt)
        assert timebase
        # One that the journal has no word of may still have gone out, at its event's onset.
        known = (
            (one.sent_at if one.marked else one.onset, one.code) for one in marker_records(attempt)
        )
        sent = sorted((timebase.to_scanner(t), code) for t, code in known if t is not None)
        return Sent(np.array([t for t, _ in sent]), np.array([c for _, c in sent], np.int64))

    def _pulses(self, attempt: Attempt) -> Sent:
        train, timebase, times_s = attempt.train, self.source.timebase(attempt), np.empty(0)
        assert timebase
        if train and train.times and attempt.start.scan.pulses_per_volume > 1:
            heard = [t for t in attempt.pulses if t >= train.times[0]]
            times_s = np.sort([timebase.to_scanner(t) for t in heard])
        elif train and train.times:  # also those that we missed
            times_s = train.tr_s * np.arange(train.volumes[0] - 1.0, train.volume)
        return Sent(times_s, np.ones(len(times_s), np.int64))
