"""What the journal holds of each stimulator: its work-up, its level and its count."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from controller.bus.messages.stimuli import (
    LevelChosen,
    LevelRated,
    LevelTried,
)
from controller.outputs.stimulus import LevelChoice, TrainRecord

LevelEvent = LevelTried | LevelRated | LevelChosen


def same_level(one: str, other: str) -> bool:
    """Whether two typed levels differ only in their spaces, as "2 mA" and "2mA" do."""
    return one.replace(" ", "") == other.replace(" ", "")


@dataclass
class StimulusHistory:
    trains: dict[str, TrainRecord] = field(default_factory=dict)  # by id
    chosen: dict[str, str] = field(default_factory=dict)  # the level in force, by stimulator
    choices: list[LevelChoice] = field(default_factory=list)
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
        """The whole stimuli of the work-up at that level."""
        for one in self.tries(name):
            if same_level(one.level or "", level) and one.outcome == "completed":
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
                tried = not event.reason and self.was_tried(event.name, event.level)
                self.choices.append(LevelChoice(event, tried))

    def note_level(self, new: TrainRecord) -> None:
        """Give a train that has just been asked for the level that is in force."""
        new.level = self.chosen.get(new.name)
        new.choice = next((one for one in self.choices[::-1] if one.event.name == new.name), None)
