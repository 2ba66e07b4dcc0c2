"""Describing the scanner and the buttons, by listening to a phantom scan and to each press."""

import tomllib
from collections import Counter
from collections.abc import Sequence

from controller.cli.box_listener import BoxListener, listening, scanner_open
from controller.cli.checks import BUTTON_S, PULSE_S, may_start_scan
from controller.cli.guided.interview import Interview, Table
from controller.rig.settings import make_rig
from devices.errors import DeviceError
from devices.scanner.listener import Heard
from devices.scanner.pulses import BOUNCE_S, SILENT_TRS
from devices.scanner.sources import Buttons, Scanner
from labfiles.errors import BadInput

_SOURCES = {
    "keyboard": "it types, as a fORP in HID mode",
    "serial": "it sends characters on a port",
    "xid": "a Cedrus box",
    "line": "a wire on a serial control line",
    "none": "there is no such box",
}
_MODE = "Check the box's mode and baud rate."
_EITHER_PAD = ("1", "a")  # with a letter among the keys, a Lumina 3G's second pad sends letters


def ask_scanner(interview: Interview) -> Table:
    prompter = interview.prompter
    scanner = _connection(interview, "the scanner's pulses", list(_SOURCES), {})
    if scanner["source"] == "line":
        scanner["line"] = prompter.choose("Which line?", ("dsr", "cts", "cd", "ri"), "dsr")
    if prompter.choose("Does this computer start the scans?", ("yes", "no"), "no") == "yes":
        scanner["start"] = {
            "port": interview.port("the scanner's start input", scanner.get("port", "")),
            "baud": interview.number("Its baud rate?", scanner.get("baud", 57600)),
            "send": _start_command(interview),
            "delay_s": interview.number("Seconds from that to the first stored volume?", 0, "s"),
        }
    interview.require_fit({"scanner": scanner})
    if scanner["source"] != "none":
        scanner |= _listen_to_phantom(interview, scanner)
    if scanner["source"] == "keyboard":
        prompter.typed_keys.add(scanner["key"])
    return {"scanner": scanner}


def ask_buttons(interview: Interview) -> Table:
    scanner = interview.tables["scanner"]
    sources = [source for source in _SOURCES if source != "line"]
    buttons = _connection(interview, "the buttons", sources, scanner)
    if buttons["source"] == "none":
        return {"buttons": buttons}
    trigger = scanner.get("key", "")
    interview.require_fit({"buttons": buttons | {"keys": ["2" if trigger == "1" else "1"]}})
    if interview.prompter.choose("Next: press each button.", ("press", "skip"), "press") == "skip":
        keys = list("".join(interview.text("Their keys, button 1 first?", "1234").split()))
    else:
        keys = _listen_to_presses(interview, Buttons(**buttons, keys=_EITHER_PAD), trigger)
    if buttons["source"] == "keyboard":
        interview.prompter.typed_keys.update(keys)
    return {"buttons": buttons | {"keys": keys}}


def _start_command(interview: Interview) -> str:
    question = r"What text starts a scan (\n is a line ending, and \u0001 is byte 1)?"
    while True:
        typed = interview.text(question).replace('"', r"\"")
        try:
            return str(tomllib.loads(f'send = "{typed}"')["send"])
        except tomllib.TOMLDecodeError:
            interview.prompter.say(
                r"After a backslash, write n, r, u and four digits, or a second one."
            )


def _connection(interview: Interview, what: str, sources: list[str], like: Table) -> Table:
    like = like if like.get("source") in sources else {}
    interview.prompter.say("\n".join(f"  {name:9} {_SOURCES[name]}" for name in sources))
    source = interview.prompter.choose(f"How do {what} arrive?", sources, like.get("source"))
    if source in ("keyboard", "none"):
        return {"source": source}
    like = like if source == like.get("source") else {}
    port = interview.port(f"the box for {what}", like.get("port", ""))
    usual = like.get("baud") or Scanner.model_validate({"source": source, "port": port}).baud_rate
    return {"source": source, "port": port, "baud": interview.number("Its baud rate?", usual)}


def _listen_to_phantom(interview: Interview, table: Table) -> Table:
    prompter, clock = interview.prompter, interview.clock
    question = "Next: a short phantom scan with the study's sequence, to learn what it sends."
    if prompter.choose(question, ("listen", "skip"), "listen") == "skip":
        return _without_phantom(interview)
    tr_s = interview.number("Its TR in seconds?", None, "s")
    volumes = interview.number("How many volumes will it store (about 10 will do)?", None)
    if not (0.1 <= tr_s <= 10 and volumes >= 2 and isinstance(volumes, int)):
        raise BadInput(
            "That is no scan to learn from.", "Use a TR of 0.1 to 10 s, and 2 volumes or more."
        )
    if "start" in table and not may_start_scan(prompter):
        return _without_phantom(interview)
    bare = {"scanner": table, "buttons": {"source": "none"}, "tracker": {"kind": "none"}}
    scanner, heard = make_rig(bare, "These answers").scanner, list[Heard]()
    with scanner_open(clock, scanner, interview.open_port, every_key=True) as ears:
        prompter.say(f"{'' if scanner.start else 'Start the scan now. '}Listening...")
        deadline = clock.now() + PULSE_S
        latest = deadline + 2 * volumes * tr_s  # a box that simulates pulses never falls silent
        while (one := ears.next(deadline)) and one.kind != "escape":
            if one.t > latest:
                raise DeviceError("The pulses do not end.", "Check that the box simulates none.")
            heard.append(one)
            deadline = one.t + SILENT_TRS * tr_s
    learnt = describe_scan(heard, tr_s, volumes)
    prompter.say(_in_words(learnt), "green")
    if prompter.choose("Is that as it should be?", ("yes", "again"), "yes") == "again":
        return _listen_to_phantom(interview, table)
    return learnt


def _without_phantom(interview: Interview) -> Table:
    interview.prompter.say("One pulse per stored volume is assumed. Check it: pavctl scanner watch")
    return {"key": interview.text("Which character is a pulse?", "5")}


def describe_scan(heard: Sequence[Heard], tr_s: float, volumes: int) -> Table:
    """The `[scanner]` keys that explain all that came during a scan of this many volumes."""
    if not heard:
        raise DeviceError(f"Nothing came in {PULSE_S:g} s.", f"Check the trigger cable. {_MODE}")
    key = Counter(one.key for one in heard).most_common(1)[0][0]
    if not "!" <= key <= "~":
        raise DeviceError(f"The box sent {key!a}, which is no character of a pulse.", _MODE)
    times = [one.t for one in heard if one.key == key]
    span_s, found = times[-1] - times[0], {"key": key, "skip_pulses": 0}
    if span_s <= BOUNCE_S:
        return found | {"pulses": "first"}
    for per_volume in range(1, len(times) // volumes + 1):
        scanned, over = divmod(len(times), per_volume)
        firsts = times[::per_volume]
        on_tr = abs(firsts[-1] - firsts[0] - (scanned - 1) * tr_s) < 0.05 + 0.005 * span_s
        if on_tr and not over:
            found["skip_pulses"] = (scanned - volumes) * per_volume
            return found | ({"pulses_per_volume": per_volume} if per_volume > 1 else {})
    raise DeviceError(
        f"{len(times)} pulses came in {span_s:.1f} s, which does not fit {volumes} volumes at a "
        f"TR of {tr_s:g} s.",
        "Check both numbers on the scanner, and scan again.",
    )


def _in_words(learnt: Table) -> str:
    if learnt.get("pulses") == "first":
        return (
            f"One trigger came, as {learnt['key']!r}. If volumes are discarded after it, write "
            "their number as skip_pulses."
        )
    return (
        f"A pulse is {learnt['key']!r}. Each volume sends {learnt.get('pulses_per_volume', 1)}, "
        f"and {learnt['skip_pulses']} come before the first stored volume."
    )


def _listen_to_presses(interview: Interview, buttons: Buttons, trigger: str) -> list[str]:
    count, keys = interview.number("How many buttons?", 4), list[str]()
    if count not in range(1, 11):
        raise BadInput(f"There cannot be {count:g} buttons.", "Give a number from 1 to 10.")
    clock, open_port = interview.clock, interview.open_port
    with listening(clock, buttons, open_port=open_port, every_key=True) as ears:
        for button in range(1, int(count) + 1):
            interview.prompter.say(f"Press button {button}.")
            if not (key := _new_key(ears, [trigger, *keys], clock.now() + BUTTON_S)):
                raise DeviceError(f"Button {button} sent no new key in {BUTTON_S:g} s.", _MODE)
            interview.prompter.say(f"It sends {key!a}.", "green")
            keys.append(key)
    return keys


def _new_key(ears: BoxListener, known: list[str], deadline: float) -> str | None:
    """The next key that is not `known`, as a scan's pulse or an earlier button is."""
    while (heard := ears.next(deadline)) and heard.t < deadline and heard.kind != "escape":
        if heard.key not in known:
            return heard.key
    return None
