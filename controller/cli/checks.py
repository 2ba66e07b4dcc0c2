"""Printing checks, and the ones that need a person."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.text import Text

from controller.bus.messages.findings import Check
from controller.cli.box_listener import BoxListener, listening, scanner_open
from controller.cli.output import err
from controller.cli.prompts import Prompter
from controller.preflight.findings import finding
from controller.preflight.probes import SCREEN_S
from controller.preflight.screen import show_card, square_cm
from controller.rig.electrodes import Electrodes, note_off_between_visits
from controller.rig.lock import RigLock
from controller.rig.settings import Rig
from controller.runtime.isolated import IsolatedCall
from devices.clock import Clock, RealClock
from devices.errors import DeviceError
from devices.ports import PortOpener
from devices.scanner.listener import Heard

SKIPPED = {"scanner": "a real pulse", "buttons": "each button", "screen": "the test card"}
PULSE_S, BUTTON_S = 120.0, 20.0
_STYLES = {"pass": "green", "warn": "yellow", "fail": "bold red"}
_COMMANDS = {
    "electrodes_off": "check, in a terminal, and say so",
    "reset": "pump reset",
    "new_tube": "pump new-tube {line}",
    "flush": "pump flush {line}",
    "load": "pump refill {line}",
    "prime": "pump prime {line}",
    "weigh": "calibrate check {line}",
}


def show_checks(checks: Sequence[Check], console: Console) -> None:
    width = max((len(check.device) for check in checks), default=0)
    for check in checks:
        overruled = f"Overruled: {check.overruled}" if check.overruled else ""
        to_do = check.bars and check.status == "warn"
        status = Text("TODO" if to_do else check.status.upper(), _STYLES[check.status])
        console.print(status + f"  {check.device:{width}}  {check.message}")
        if advice := overruled or check.fix:
            console.print(f"{'':{width + 8}}{advice}", style="dim")


def with_command(check: Check) -> Check:
    """Outside a visit, a step is taken by a command."""
    command = _COMMANDS.get(check.step or "", "").format(line=check.line)
    return replace(check, fix=f"{check.fix} Run: pavctl {command}") if command else check


def tell(check: Check) -> None:
    """Print a finding as it comes, so that a slow screen does not hide a missing port."""
    err.print(f"  {check.device}: {check.message if check.status == 'fail' else 'checked'}")


def hands_on(rig: Rig, checks: Iterable[Check]) -> list[str]:
    """The real devices that only a person can finish checking."""
    failed = {check.device for check in checks if check.status == "fail"}
    real = [n for n in ("scanner", "buttons") if (box := getattr(rig, n)).present and not box.mock]
    return [name for name in (*real, *["screen"] * (not rig.screen.mock)) if name not in failed]


def ask_electrodes_off(rig: Rig, state_folder: Path) -> None:
    """Ask about electrodes that were last noted as on. Enter leaves their port closed."""
    prompter = Prompter(None, rig.typed_keys)
    for name in sorted(Electrodes(rig, state_folder).maybe_on()):
        question = f"The electrodes of {name} were last noted as on. Take them off."
        if prompter.choose(question, ("off", "skip"), "skip") == "off":
            note_off_between_visits(rig, state_folder, name)


def ask_operator(
    rig: Rig,
    state_folder: Path,
    devices: Iterable[str],
    *,
    clock: Clock | None = None,
    open_port: PortOpener | None = None,
) -> list[Check]:
    clock, lock, checks = clock or RealClock(), RigLock(state_folder), list[Check]()
    prompter = Prompter(clock, rig.typed_keys)
    tests: dict[str, Callable[[Clock, Rig, Prompter], Iterator[Check]]] = {
        "scanner": partial(try_pulse, open_port=open_port),
        "buttons": partial(try_buttons, open_port=open_port),
        "screen": try_card,
    }
    lock.take()
    try:
        err.print()
        for device in devices:
            if prompter.choose(f"Next: {SKIPPED[device]}.", ("test", "skip"), "test") == "skip":
                message = f"Not tested with {SKIPPED[device]}."
                checks.append(Check(device, "warn", message, "Test it before a participant comes."))
                continue
            try:
                for check in tests[device](clock, rig, prompter):
                    checks.append(check)
            except DeviceError as error:
                checks.append(finding(device, "fail", error))
    finally:
        lock.leave()
    return checks


def try_pulse(
    clock: Clock, rig: Rig, prompter: Prompter, open_port: PortOpener | None = None
) -> Iterator[Check]:
    if rig.scanner.start and not may_start_scan(prompter):
        message = "The start command was not tested."
        yield Check("scanner", "warn", message, "Test it before a participant comes.")
        return
    with scanner_open(clock, rig.scanner, open_port) as ears:
        if not rig.scanner.has_box:
            if prompter.choose("Did the scan start?", ("yes", "no"), None) == "yes":
                yield Check("scanner", "pass", "The start command starts a scan.")
            else:
                fix = "Check scanner.start, the cable, and that the sequence waits for a trigger."
                yield Check("scanner", "fail", "The start command started no scan.", fix)
            return
        advice = "Start a scan, or have the box send a trigger. " * (not rig.scanner.start)
        prompter.say(f"{advice}Waiting {PULSE_S:g} s...")
        deadline, strays = clock.now() + PULSE_S, set()
        while (heard := ears.next(deadline)) and heard.kind != "pulse" and heard.t < deadline:
            if heard.key not in rig.buttons.keys and heard.key not in strays:
                prompter.say(f"The box sent {heard.key!a}, not {rig.scanner.key!r}.")
                strays.add(heard.key)
                deadline = min(deadline, clock.now() + BUTTON_S / 4)
    if heard and heard.kind == "pulse":
        yield Check("scanner", "pass", "A pulse arrived.")
    elif strays:
        message = f"The box sent {''.join(sorted(strays))[:8]!a}, and never {rig.scanner.key!r}."
        yield Check("scanner", "fail", message, "Set its mode and baud, or correct scanner.key.")
    else:
        message = f"{rig.scanner.port or 'The keyboard'} is silent: no pulse in {PULSE_S:g} s."
        yield Check("scanner", "fail", message, "Check the trigger cable and the box's mode.")


def may_start_scan(prompter: Prompter) -> bool:
    """Ask whether a scan may be started. Enter alone says no."""
    question = "pavctl will start a scan. Is a phantom in, and the scanner waiting?"
    return prompter.choose(question, ("start", "no"), "no") == "start"


def try_buttons(
    clock: Clock, rig: Rig, prompter: Prompter, open_port: PortOpener | None = None
) -> Iterator[Check]:
    with listening(clock, rig.buttons, open_port=open_port) as ears:
        for button, key in enumerate(rig.buttons.keys, 1):
            prompter.say(f"Press button {button}.")
            heard = _next_press(ears, rig, button, clock.now() + BUTTON_S)
            if not heard:
                message = f"Button {button} sent nothing in {BUTTON_S:g} s."
                yield Check("buttons", "fail", message, "Check its cable and the box's mode.")
                return
            if heard.button != button:
                message = f"Button {button} sent {heard.key!a}, not {key!r}."
                yield Check("buttons", "fail", message, "Correct buttons.keys, or the box's mode.")
                return
    yield Check("buttons", "pass", f"All {len(rig.buttons.keys)} work, in the right order.")


def _next_press(ears: BoxListener, rig: Rig, button: int, deadline: float) -> Heard | None:
    """The next key that is neither a scan's pulse nor a second press of the last button."""
    while (heard := ears.next(deadline)) and heard.t < deadline:
        pulse = rig.scanner.has_box and heard.key == rig.scanner.key and not heard.button
        if not pulse and not 0 < heard.button == button - 1:
            return heard
    return None


def try_card(clock: Clock, rig: Rig, prompter: Prompter) -> Iterator[Check]:
    questions = (
        ("From the participant's place, does the text read normally?",
         "The picture is flipped.", f"Set screen.mirror = {str(not rig.screen.mirror).lower()}."),
        ("Is the whole frame in view?",
         "The picture is cropped.", "Adjust the projector or the mirror."),
        (f"Is the square {square_cm(rig.screen):.1f} cm wide and as high?",
         "The picture has another size.", "Measure its whole width, for screen.width_cm."),
    )  # fmt: skip
    with IsolatedCall(clock, show_card, rig.screen) as isolated:
        isolated.result(SCREEN_S, "No window opened.", "Check the screen and graphics driver.")
        faults = [q for q in questions if prompter.choose(q[0], ("yes", "no"), "yes") == "no"]
    for _, message, fix in faults:
        yield Check("screen", "fail", message, fix)
    if not faults:
        yield Check("screen", "pass", "The test card looks right.")
