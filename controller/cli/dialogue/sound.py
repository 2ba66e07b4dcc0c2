"""The sound's level check, at a terminal."""

from controller.cli.prompts import Paused, Prompter
from controller.visit.sound_level import confirm_level, heard, play_sound, sound_device
from controller.visit.state import VisitState
from labfiles.errors import Refused


def check_level(opened: VisitState, prompter: Prompter) -> None:
    """Lead through the level check. Enter plays nothing: the amplifier may still be turned up."""
    if not (device := sound_device(opened)):
        raise Refused("The sound device is not open.", "Answer check to see why.")
    prompter.say("Turn the amplifier down, then raise it until the level is right.")
    sound, played = device.sounds[0], False
    while True:
        question = "Is the level right?" if played else f"Play {sound}?"
        words = ("play", *["right"] * played, *["other"] * (len(device.sounds) > 1), "quit")
        answer = prompter.choose(question, words, prompter.no_default)
        if answer == "quit":
            raise Paused("The visit was paused.")
        if answer == "right":
            return confirm_level(opened, prompter.ask("The dial's or meter's setting, if any:"))
        wanted = sound
        if answer == "other":
            wanted = prompter.ask(f"Which sound? [{', '.join(device.sounds):.300}]")
        try:
            sound, played = play_sound(opened, wanted), True
        except Refused as refusal:
            if not sound_device(opened):
                raise
            prompter.say(str(refusal), "yellow")
            played = played and heard(opened) is not None
