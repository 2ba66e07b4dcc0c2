"""What the journal holds of each stimulus, and of each stimulator's work-up."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from controller.bus.messages.doses import Outcome
from controller.bus.messages.stimuli import (
    LevelChosen,
    LevelRated,
    LevelTried,
    TrainDone,
    TrainIntent,
    TrainQueued,
    TrainSent,
)
from devices.gate.doses import Train

TrainEvent = TrainQueued | TrainIntent | TrainSent | TrainDone
LevelEvent = LevelTried | LevelRated | LevelChosen


@dataclass(frozen=True)
class Choice:
    event: LevelChosen
    tried: bool  # before it was chosen


@dataclass
class TrainRecord:
    train: Train
    level: str | None = None  # on the device then, by the operator's word
    choice: Choice | None = None  # the stimulator's latest before it
    rating: str | None = None  # the participant's, in the work-up
    queued: TrainQueued | None = None
    intent: TrainIntent | None = None
    sent: TrainSent | None = None
    done: TrainDone | None = None

    @property
    def outcome(self) -> Outcome:
        """Without an intent on disk nothing was sent. With one and no more, it may have been."""
        if self.done:
            return self.done.outcome
        return "unknown" if self.intent or self.sent else "dropped"

    @property
    def trial(self) -> int | None:
        """None in the work-up."""
        asked = self.queued or self.intent
        return asked.trial if asked else None


@dataclass
class StimulusHistory:
    trains: dict[str, TrainRecord] = field(default_factory=dict)  # by id
    chosen: dict[str, str] = field(default_factory=dict)  # the level in force, by stimulator
    choices: list[Choice] = field(default_factory=list)
    unrecorded: Counter[str] = field(default_factory=Counter)  # trains whose events are lost

    @property
    def given(self) -> Counter[str]:
        """How many trains count towards each stimulator's limit."""
        counting = (one for one in self.trains.values() if one.outcome != "dropped")
        return self.unrecorded + Counter(one.train.name for one in counting)

    @property
    def used(self) -> set[str]:
        """The stimulators that the participant has been connected to."""
        return {*self.given, *(choice.event.name for choice in self.choices)}

    def was_tried(self, name: str, level: str) -> bool:
        return any(self.tries_at(name, level))

    def tries_at(self, name: str, level: str) -> Iterator[TrainRecord]:
        """The whole stimuli of the work-up at that level. "2 mA" is "2mA"."""
        for one in self.tries(name):
            same = (one.level or "").replace(" ", "") == level.replace(" ", "")
            if same and one.outcome == "completed":
                yield one

    def tries(self, name: str) -> Iterator[TrainRecord]:
        """The stimuli of its work-up that the participant may have felt."""
        for one in self.trains.values():
            if (one.train.name, one.trial) == (name, None) and one.outcome != "dropped":
                yield one

    def add_level(self, event: LevelEvent) -> None:
        match event:
            case LevelTried():
                self.chosen.pop(event.train.name, None)  # the dial has been moved
                self.trains[event.train.id] = TrainRecord(event.train, event.level)
            case LevelRated() if event.id in self.trains:
                self.trains[event.id].rating = event.rating
            case LevelChosen():
                self.chosen[event.name] = event.level
                self.choices.append(Choice(event, self.was_tried(event.name, event.level)))

    def add_train(self, event: TrainEvent) -> TrainRecord | None:
        if isinstance(event, TrainQueued | TrainIntent):
            name = event.train.name
            choice = next((one for one in self.choices[::-1] if one.event.name == name), None)
            new = TrainRecord(event.train, self.chosen.get(name), choice)
            record = self.trains.setdefault(event.train.id, new)
        elif event.id in self.trains:
            record = self.trains[event.id]
        else:
            return None
        match event:
            case TrainQueued():
                record.queued = event
            case TrainIntent():
                record.intent = event
            case TrainSent():
                record.sent = event
            case TrainDone():  # a later one is the refusal of a request that came twice
                record.done = record.done or event
        return record
