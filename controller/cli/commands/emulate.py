"""`pavctl emulate`: a device on a port of its own, for rig files and scripts without hardware."""

from collections.abc import Callable
from typing import Annotated, cast, get_args

import typer

from labfiles.errors import BadInput

Addresses = Annotated[
    list[str] | None,
    typer.Option(
        "--address",
        metavar="N",
        help="The pump's address; 0 if not given. Several (0,1,2) make a chain on the one port.",
    ),
]
Socket = Annotated[
    bool, typer.Option("--socket", help="Serve a loopback socket, as on Windows, not a pty.")
]
Listen = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=65535,
        metavar="N",
        help="Serve socket://127.0.0.1:N, so that the name is the same at every launch.",
    ),
]
Model = Annotated[
    str, typer.Option(metavar="NAME", help="Which of the family to emulate. `list` names them.")
]

_PUMPS = {
    "new-era": "A New Era pump, in basic or safe mode as the client chooses.",
    "ultra": "A Harvard PHD Ultra or Pump 11 Elite, or a KD Scientific Legato.",
    "model22": "A Harvard Model 22.",
    "chemyx": "A Chemyx Fusion (experimental). Address 1 or 2 makes it a dual pump.",
}


def register(app: typer.Typer) -> None:
    kinds = typer.Typer(
        no_args_is_help=True,
        subcommand_metavar="KIND ...",
        help="Serve an emulated device until Ctrl-C. The first line printed is its port.",
    )
    for kind, summary in _PUMPS.items():
        kinds.command(kind, help=summary)(_pump_command(kind))
    kinds.command()(scanner)
    kinds.command()(trigger)
    kinds.command()(signal)
    app.add_typer(kinds, name="emulate")


def _pump_command(kind: str) -> Callable[..., None]:
    def command(
        address: Addresses = None, model: Model = "", socket: Socket = False, listen: Listen = None
    ) -> None:
        from controller.cli.bench.emulators import serve_pumps
        from devices.pumps.families import FAMILIES

        family = FAMILIES[kind]
        if model == "list":
            print("\n".join(family.models))
            return
        known = family.find_model(model)
        if model and not known:
            raise BadInput(f"--model is '{model}'.", f"Use one of {', '.join(family.models)}.")
        addresses = _addresses(address)
        if known == "dual" and addresses == [0]:
            addresses = [1, 2]
        serve_pumps(kind, addresses, socket, listen, family.models.get(known or ""))

    return command


def scanner(
    tr: Annotated[float, typer.Option(help="Seconds between volumes.")] = 0.6,
    volumes: Annotated[
        int, typer.Option(min=1, max=100_000, help="Volumes in a scan. The default suits smoke.")
    ] = 47,
    delay: Annotated[
        float | None,
        typer.Option(
            help="Quiet seconds before each scan's first pulse: 0 after Enter, 15 with --repeat."
        ),
    ] = None,
    jitter_ms: Annotated[float, typer.Option(help="Standard deviation of each pulse.")] = 0.2,
    drift_ppm: Annotated[float, typer.Option(help="How much longer its seconds are.")] = 0.0,
    key: Annotated[str, typer.Option(help="The character that a pulse sends.")] = "5",
    repeat: Annotated[
        bool | None,
        typer.Option(
            "--repeat/--on-enter",
            help="Scan again and again, or when Enter is pressed (the default in a terminal).",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="For the jitter.")] = 0,
    socket: Socket = False,
    listen: Listen = None,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="A Cedrus Lumina in XID mode: lp-400 or 3g.")
    ] = "",
    pulses: Annotated[
        str, typer.Option(metavar="WHICH", help="For every volume, the first alone, or none.")
    ] = "every",
    pulses_per_volume: Annotated[
        int, typer.Option(min=1, max=256, metavar="N", help="Evenly spaced, as one per slice.")
    ] = 1,
    start_on: Annotated[
        str, typer.Option(metavar="TEXT", help="Start a scan whenever the port is sent this.")
    ] = "",
) -> None:
    """A scanner's serial trigger box. Enter starts or aborts a scan; other keys are buttons."""
    from controller.cli.bench.emulators import Scans, serve_scanner
    from devices.scanner.kinds import Pulses, ScanKind
    from devices.scanner.xid_emulator import MODELS

    _require("--tr", tr, 0.01, 60)
    _require("--delay", delay or 0, 0, 3600)
    _require("--jitter-ms", jitter_ms, 0, 100 * tr)
    _require("--drift-ppm", drift_ppm, -100_000, 100_000)
    if len(key) != 1 or not "!" <= key <= "~":
        raise BadInput(f"--key is '{key}'.", "Give one ASCII character, such as 5 or t.")
    if (model := model.lower()) and model not in MODELS:
        raise BadInput(f"--model is '{model}'.", f"Use one of {', '.join(MODELS)}.")
    if model and key != "5":
        raise BadInput("A Cedrus box has a trigger key of its own.", "Leave out --key.")
    if (pulses := pulses.lower()) not in get_args(Pulses):
        raise BadInput(f"--pulses is '{pulses}'.", "Use every, first or none.")
    if pulses != "every" and pulses_per_volume > 1:
        raise BadInput(f"--pulses is {pulses}.", "Leave out --pulses-per-volume.")
    if start_on and (model or repeat):
        raise BadInput("--start-on does not go with --model or --repeat.", "Leave one out.")
    if max(start_on, default="") > "\xff":
        raise BadInput(f"--start-on is '{start_on}'.", "Give text with one byte per character.")
    scans = Scans(
        tr, volumes, delay, jitter_ms / 1000, drift_ppm, key, repeat, seed, model,
        ScanKind(cast(Pulses, pulses), pulses_per_volume), start_on.encode("latin-1"),
    )  # fmt: skip
    serve_scanner(scans, socket, listen)


def trigger(
    model: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="triggerbox, mmbt-s, c-pod, c-pod-egi, c-pod-analog or stimtracker.",
        ),
    ] = "triggerbox",
    socket: Socket = False,
    listen: Listen = None,
) -> None:
    """A box with eight lines, for markers and stimulators. It prints each change of them."""
    from controller.cli.bench.emulators import serve_trigger_box
    from devices.triggers.emulators import BYTE_MODELS, XID_MODELS

    if model.lower() not in (models := [*BYTE_MODELS, *XID_MODELS]):
        raise BadInput(f"--model is '{model}'.", f"Use one of {', '.join(models)}.")
    serve_trigger_box(model.lower(), socket, listen)


def signal(
    channels: Annotated[int, typer.Option(min=1, max=64, help="Numbers in each sample.")] = 1,
    rate: Annotated[float, typer.Option(metavar="HZ", help="Samples a second.")] = 100.0,
    peak: Annotated[float, typer.Option(help="The level of a squeeze. At rest it is 0.")] = 100.0,
    lsl: Annotated[
        str, typer.Option(metavar="NAME", help="Serve an LSL stream of this name, not a port.")
    ] = "",
    socket: Socket = False,
    listen: Listen = None,
) -> None:
    """A sensor that sends a line of numbers for each sample. It is squeezed every few seconds."""
    from controller.cli.bench.emulators import serve_signal

    _require("--rate", rate, 1, 5000)
    _require("--peak", peak, -1e9, 1e9)
    if lsl and (socket or listen):
        raise BadInput("--lsl does not go with --socket or --listen.", "Leave one out.")
    serve_signal(channels, rate, peak, lsl, socket, listen)


def _require(option: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:  # which NaN fails too, unlike Typer's own range check
        raise BadInput(f"{option} is {value:g}.", f"Give a number from {lowest:g} to {highest:g}.")


def _addresses(given: list[str] | None) -> list[int]:
    parts = ",".join(given or ["0"]).split(",")
    for part in parts:
        if not part.strip().isdecimal() or len(part) > 9:
            raise BadInput(f"--address has '{part}'.", "Give whole numbers, such as 0 or 0,1,2.")
    return [int(part) for part in parts]
