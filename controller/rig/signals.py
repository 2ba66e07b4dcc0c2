"""The rules that a rig's signals must keep, among themselves and with its other devices."""

import re
from collections.abc import Mapping

from devices.signals.settings import SignalInput, by_device
from labfiles.layout import bids_label

_OURS = re.compile(r"gaze|trigger|eye\d+")  # pavctl's own signal, and its own recordings


def compare_signals(signals: Mapping[str, SignalInput], other_ports: Mapping[str, str]) -> None:
    """Raise ValueError at a signal with a bad name, or one that clashes with another device.

    `other_ports` are those of the rig's other devices, by their names.
    """
    for name, signal in signals.items():
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,31}", name):
            raise ValueError(f"name the signal {name!r} with up to 32 plain letters and digits")
        if _OURS.fullmatch(bids_label(name)):
            raise ValueError(f"pavctl has its own {name}. Give the signal another name")
        for device, port in other_ports.items():
            if signal.port and signal.port == port:
                raise ValueError(f"signal {name} and {device} have one port. Correct one of them")
    if len(set(map(bids_label, signals))) < len(signals):
        raise ValueError("two signals differ only by an underscore. Rename one")
    for sharing in by_device(signals):
        both = f"signals {' and '.join(sharing)}"
        if len({one.baud for one in sharing.values()}) > 1:
            raise ValueError(f"{both} share a port, so they need the same baud")
        if len({one.channel for one in sharing.values()}) < len(sharing):
            raise ValueError(f"{both} come from one device. Give each its own channel")
    if len({one.network for one in signals.values() if one.source == "lsl"}) > 1:
        raise ValueError("LSL has one setting for all signals. Give them the same network")
