"""Which trigger ports a rig has, and the rules that keep other bytes off a stimulator's line."""

import itertools
import re
from collections.abc import Callable, Mapping

from devices.triggers.settings import Markers, PortPlan, TriggerOutput
from devices.triggers.stimulator import Stimulator

MOCK_PORT = "mock:"


def outputs(
    markers: Markers | None, stimulators: Mapping[str, Stimulator]
) -> dict[str, TriggerOutput]:
    """The markers and the stimulators, by the name that findings give them."""
    found: dict[str, TriggerOutput] = {"markers": markers} if markers else {}
    return found | {f"stimulator {name}": one for name, one in stimulators.items()}


def plan_ports(markers: Markers | None, stimulators: Mapping[str, Stimulator]) -> list[PortPlan]:
    named, plans = outputs(markers, stimulators), []
    for port, output in {output.port: output for output in named.values()}.items():
        plans.append(
            PortPlan(
                output.kind, port, output.framing, output.mock, reserved_on(port, stimulators),
                markers.width_ms / 1000 if markers and markers.port == port else None,
                tuple(name for name, user in named.items() if user.port == port),
                markers.bits if markers else 0, output.model,
                output.kind == "byte" and not (output.mock or output.model or output.baud),
            )
        )  # fmt: skip
    return plans


def reserved_on(port: str, stimulators: Mapping[str, Stimulator]) -> int:
    """A mask of the stimulators' lines. One that is mocked for today may still be wired up."""
    wired = (one for one in stimulators.values() if port and _real(one.port) == _real(port))
    return sum({1 << one.bit for one in wired})


def compare_outputs(
    named: Mapping[str, TriggerOutput],
    others: Mapping[str, str],
    identify: Callable[[str], str | None] = str,
) -> None:
    """`others` are the ports of all else. `identify` gives one name for a port's spellings."""

    def same(port: str, other: str) -> bool:
        if not (port and other):
            return False
        return identify(_real(port)) == (identify(_real(other)) or _real(other))

    for name, output in named.items():
        for device, port in others.items():
            if same(output.port, port) and not (output.mock and output.port != port):
                raise ValueError(f"{name} and {device} have one port. Correct one of them")
    for (name, output), (other_name, other) in itertools.combinations(named.items(), 2):
        both = f"{name} and {other_name}"
        if not same(output.port, other.port):
            continue
        if _real(output.port) != _real(other.port):
            raise ValueError(f"{both} name one port in two ways. Spell both alike")
        boxes = {(one.kind, one.model, one.framing) for one in (output, other)}
        if output.mock == other.mock and len(boxes) > 1:
            raise ValueError(f"{both} share a port, so they need the same kind, model and baud")
        bits = [one.bit for one in (output, other) if isinstance(one, Stimulator)]
        if len(set(bits)) < len(bits):
            raise ValueError(f"{both} have the same port and bit. Give each its own line")


def plain_address(port: str) -> str:
    """One spelling for a parallel port's address."""
    return f"0x{int(port, 16):04X}" if re.fullmatch(r"0[xX][0-9a-fA-F]+", port) else port


def _real(port: str) -> str:
    return port.removeprefix(MOCK_PORT)
