"""The actions of the sound's level check. `visit/sound_level.py` has its rules."""

from collections.abc import Iterator

from controller.bus.messages.findings import Check
from controller.visit.actions.base import Action, Field, Offer, Typed
from controller.visit.open_visit import OpenVisit
from controller.visit.sound_level import confirm_level, heard, play_sound, sound_device

_MOST_BUTTONS = 6


class PlaySound(Action, tag="play", frozen=True):
    doing, row = "Playing a sound", "Sound"
    sound: Typed = ""  # by default the loudest

    def carry_out(self, opened: OpenVisit) -> str:
        return f"The sound {play_sound(opened, self.sound)} was played."

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        sounds = device.sounds if (device := sound_device(opened)) else []
        for index, sound in enumerate(sounds[:_MOST_BUTTONS]):
            yield Offer(f"Play {sound}", cls(sound), "" if index else "level")
        if len(sounds) > _MOST_BUTTONS:
            yield Offer("Play", cls(), fields=(Field("sound", "Another sound", "another sound"),))

    @classmethod
    def offers_for(cls, opened: OpenVisit, finding: Check) -> Iterator[Offer]:
        """No sound is highlighted, since the amplifier may still be turned up."""
        if finding.step == "check_level":
            yield from cls.offers(opened)


class ConfirmLevel(Action, tag="level", frozen=True):
    doing, row, mends = "Noting the sound level", "Sound", ("check_level",)
    setting: Typed = ""

    def carry_out(self, opened: OpenVisit) -> None:
        confirm_level(opened, self.setting)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        if sound_device(opened):
            setting = Field("setting", "Dial or meter", "dial or meter", required=False)
            yield Offer("The level is right", cls(), fields=(setting,), enabled=bool(heard(opened)))
