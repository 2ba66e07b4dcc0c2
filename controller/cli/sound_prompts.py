"""The sound's level check, at a terminal."""

from controller.cli.prompts import Paused, Prompter
from controller.visit.sound_level import confirm_level, heard, opened, play_sound
from controller.visit.state import VisitState
from labfiles.errors import Refused


def check_level(session: VisitState, prompter: Prompter) -> None:
    """Enter alone plays nothing, since the amplifier may still be turned up."""
    if not (device := opened(session)):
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
            return confirm_level(session, prompter.ask("The dial's or meter's setting, if any:"))
        wanted = sound
        if answer == "other":
            wanted = prompter.ask(f"Which sound? [{', '.join(device.sounds):.300}]")
        try:
            sound, played = play_sound(session, wanted), True
        except Refused as refusal:
            if not opened(session):
                raise
            prompter.say(str(refusal), "yellow")
            played = played and heard(session) is not None
