"""Opening each real device, and closing it again. No liquid moves."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress

from controller.bus.messages.findings import Check
from controller.preflight.findings import finding
from controller.preflight.screen import judge, show_card
from controller.runtime.isolated import IsolatedCall
from devices.clock import Clock, RealClock, sleep
from devices.display.screen import Screen
from devices.errors import DeviceError
from devices.ports import PortOpener
from devices.pumps.families import FAMILIES
from devices.pumps.line import Line
from devices.pumps.pump import Load
from devices.scanner.keyboard import Keyboards
from devices.scanner.listener import Heard, Listener
from devices.scanner.sources import Source, Start
from devices.sound.player import Player, load_psychtoolbox
from devices.sound.settings import SoundOutput
from devices.tracker.eyelink import EyeLink, load_pylink
from devices.tracker.settings import Tracker

SCREEN_S = 60.0  # PsychoPy is slow to import from a cold disk
LIBRARY_S = 12.0
_LISTEN_S = 0.5


def pumps(
    clock: Clock, lines: Mapping[str, Line], loads: Mapping[str, list[Load]], open_port: PortOpener
) -> Iterator[Check]:
    """The lines on one port. Each pump is stopped, set up, and offered its doses dry."""
    first = next(iter(lines.values()))
    with closing(open_port(first.port, first.framing)) as port:
        for name, line in lines.items():
            pump, model = FAMILIES[line.pump].driver(clock, port, line.address), None
            try:
                model = pump.connect(line.bore_mm)
                for load in loads.get(name, ()):
                    pump.load(load.volume_ml, load.rate_ml_min)
            except DeviceError as error:
                check = finding(f"line {name}", "fail", error)
            else:
                message = f"{model} on {line.port} is stopped, and set to {line.bore_mm:g} mm."
                check = Check(f"line {name}", "pass", message)
            if model is not None:
                with suppress(DeviceError):
                    pump.stop()
                    pump.release()
            yield check
            yield from (Check(f"line {name}", "warn", *caution) for caution in pump.cautions)


def name_of(source: Source) -> str:
    return type(source).__name__.lower()


def box(clock: Clock, sources: Sequence[Source], open_port: PortOpener) -> Iterator[Check]:
    heard: list[Heard | DeviceError] = []

    def listen() -> None:
        try:
            for one in listener.heard():
                heard.append(one)
        except DeviceError as error:
            heard.append(error)

    with closing(Listener(clock, sources, open_port)) as listener:
        clock.spawn(listen, "box")
        sleep(clock, _LISTEN_S)
    if heard and isinstance(heard[-1], DeviceError):
        raise heard[-1]
    strays = {one.key: None for one in heard if isinstance(one, Heard) and one.kind == "stray"}
    for source in sources:
        if strays:
            yield Check(
                name_of(source), "warn",
                f"Port {source.port} sends {''.join(strays)[:8]!a}, which is not in the rig file.",
                "Check the box's mode and baud rate, and that this is its port.",
            )  # fmt: skip
        else:
            state = "has a Cedrus box" if source.source == "xid" else "is open"
            yield Check(name_of(source), "pass", f"Port {source.port} {state}.")


def start_port(start: Start, open_port: PortOpener) -> Iterator[Check]:
    """Open the port that starts scans. Nothing is written, since that could start one."""
    open_port(start.port, start.framing).close()
    yield Check("scanner", "pass", f"Port {start.port} is open for the start command.")


def keyboards(clock: Clock, sources: Sequence[Source]) -> Iterator[Check]:
    with IsolatedCall(clock, _keyboard_names, [source.device for source in sources]) as isolated:
        names = isolated.result(LIBRARY_S, "The keyboard cannot be read.", "Replug the box.")
    for source in sources:
        yield Check(name_of(source), "pass", f"Keyboards: {', '.join(names)}.")


def _keyboard_names(wanted: list[str]) -> list[str]:
    return list(Keyboards(RealClock(), wanted).names)


def screen(clock: Clock, settings: Screen) -> Iterator[Check]:
    with IsolatedCall(clock, show_card, settings) as isolated:
        found = isolated.result(
            SCREEN_S, "No window opened.", "Check the screen and graphics driver."
        )
    yield from judge(settings, found)


def sound(clock: Clock, settings: SoundOutput) -> Iterator[Check]:
    """Open the sound device and read its latency. Only silence is played."""
    with IsolatedCall(clock, _sound_device, settings) as isolated:
        name, latency_s = isolated.result(LIBRARY_S, "The sound device hangs.", "Replug it.")
    yield Check("sound", "pass", f"{name} is open, with a latency of {1000 * latency_s:.0f} ms.")


def _sound_device(settings: SoundOutput) -> tuple[str, float]:
    with closing(Player(clock := RealClock(), load_psychtoolbox(), settings)) as player:
        return player.name, player.earliest_start() - clock.now()


def tracker(clock: Clock, settings: Tracker, display: Screen) -> Iterator[Check]:
    silent = f"The eye tracker at {settings.address} does not answer."
    remedy = "Check that its host computer is on, and the network cable."
    with IsolatedCall(clock, _tracker_version, settings, display) as isolated:
        version = isolated.result(LIBRARY_S, silent, remedy)
    yield Check("tracker", "pass", f"{version} answers, and is set to {settings.rate_hz} Hz.")


def _tracker_version(settings: Tracker, display: Screen) -> str:
    with closing(EyeLink(RealClock(), load_pylink(), settings, display)) as link:
        return link.version
