"""Describing the participant's screen and the eye tracker."""

from contextlib import ExitStack

from controller.cli.guided.interview import Interview, Table
from controller.preflight.probes import SCREEN_S
from controller.runtime.isolated import IsolatedCall
from devices.display.desktop import Area

_windows = ExitStack()  # in the isolated process, they stay open until it is ended


def ask_screen(interview: Interview) -> Table:
    prompter = interview.prompter
    question = "Show a number on each screen? Or type its settings, or mock it for a try-out."
    way = prompter.choose(question, ("show", "type", "mock"), "show")
    if way == "mock":
        return {"screen": {"mock": True}}
    screen = _pick(interview) if way == "show" else _typed(interview)
    mirrored = "Would the participant see text flipped left to right?"
    screen |= {
        "refresh_hz": interview.number("Its refresh rate in Hz?", 60, "Hz"),
        "width_cm": interview.number("The picture's width in cm?", None, "cm"),
        "distance_cm": interview.number("Its distance from the eye in cm?", None, "cm"),
        "mirror": prompter.choose(mirrored, ("yes", "no"), "no") == "yes",
    }
    return {"screen": screen}


def _pick(interview: Interview) -> Table:
    with IsolatedCall(interview.clock, _show_numbers) as isolated:
        areas = isolated.result(SCREEN_S, "No window opened.", "Type the screen's settings.")
        numbers, question = [str(n) for n in range(len(areas))], "Which does the participant see?"
        index = int(interview.prompter.choose(question, numbers, None))
    return {"index": index, "width_px": areas[index].width_px, "height_px": areas[index].height_px}


def _show_numbers() -> list[Area]:
    from devices.display.numbering import numbered_screens

    return _windows.enter_context(numbered_screens())


def _typed(interview: Interview) -> Table:
    return {
        "index": interview.number("Which screen, counted from 0?", 0),
        "width_px": interview.number("Its width in pixels?", 1920),
        "height_px": interview.number("Its height in pixels?", 1080),
    }


def ask_tracker(interview: Interview) -> Table:
    """The address is only written down. `pavctl check` is the first to contact it."""
    if interview.prompter.choose("Which eye tracker?", ("none", "eyelink"), "none") == "none":
        return {"tracker": {"kind": "none"}}
    address = interview.text("The address of its host computer?")
    return {"tracker": {"kind": "eyelink", "address": address}}
