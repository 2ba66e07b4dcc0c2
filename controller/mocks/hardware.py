"""The emulated devices of a rig, each behind a port. They know nothing of the bus."""

import random
from collections.abc import Callable, Iterable, Mapping

from controller.mocks.settings import Mock
from devices.clock import Clock
from devices.ports import Framing, Port
from devices.pumps.chain import Chain, PumpEmulator
from devices.pumps.line import Line
from devices.pumps.motor import Motor
from devices.scanner.emulator import ScannerEmulator, StartInput
from devices.scanner.sources import Buttons, Scanner, Source
from devices.scanner.xid_emulator import XidEmulator
from devices.signals.emulator import Effort, SensorEmulator, as_lines
from devices.signals.settings import SignalInput, by_device
from devices.triggers.emulators import TriggerEmulator, emulate_trigger_box
from devices.triggers.settings import PortPlan


class Hardware:
    """`make_port` gives the device's end of the port that the rig knows by that name."""

    def __init__(
        self,
        clock: Clock,
        lines: Mapping[str, Line],
        scanner: Scanner,
        buttons: Buttons,
        mock: Mock,
        seed: str,
        make_port: Callable[[str, Framing], Port],
        trigger_ports: Iterable[PortPlan] = (),
        signals: Mapping[str, SignalInput] | None = None,
    ) -> None:
        self.ports: dict[str, Port] = {}
        self.pumps: dict[str, PumpEmulator] = {}  # by line
        self.chains: dict[str, Chain] = {}  # by port
        self.triggers: dict[str, TriggerEmulator] = {}  # by port
        self.sensors: list[SensorEmulator] = []
        self.efforts: dict[str, Effort] = {}  # by signal
        self.scanner: ScannerEmulator | None = None
        self.start_input: StartInput | None = None
        self.button_box: Port | None = None

        def port(name: str, framing: Framing) -> Port:
            if name not in self.ports:
                self.ports[name] = make_port(name, framing)
            return self.ports[name]

        def box(source: Source) -> Port:
            wire = port(source.port, Framing(source.baud_rate))
            if source.source == "xid" and not isinstance(wire, XidEmulator):
                sharing = [one for one in (scanner, buttons) if one.port == source.port]
                model = next((one.model for one in sharing if one.model), "lp-400")
                trigger = scanner.key if scanner in sharing else ""
                self.ports[source.port] = wire = XidEmulator(clock, wire, 0, model, trigger)
                clock.spawn(wire.serve, "xid")
            return wire

        mocked = {name: line for name, line in lines.items() if line.mock}
        for name, line in mocked.items():
            motor = Motor(mock.pump_gain.get(name, 1), mock.pump_offset_ml.get(name, 0))
            self.pumps[name] = line.emulator(motor)
            chained = [self.pumps[n] for n in self.pumps if mocked[n].port == line.port]
            self.chains[line.port] = Chain(clock, port(line.port, line.framing), chained)
        for plan in trigger_ports:
            if plan.mock:
                end = port(plan.port, plan.framing)
                self.triggers[plan.port] = emulate_trigger_box(clock, end, plan.kind, plan.model)
        for sharing in by_device({name: one for name, one in (signals or {}).items() if one.mock}):
            last = max(sharing.values(), key=lambda one: one.channel)
            send, rng = as_lines(port(last.port, last.framing)), random.Random(f"{seed}/sensor")
            self.sensors.append(sensor := SensorEmulator(clock, send, last.channel, rng))
            self.efforts |= {name: sensor.efforts[one.channel - 1] for name, one in sharing.items()}
            clock.spawn(sensor.serve, "sensor")
        if scanner.present and scanner.mock:
            start, rng = scanner.start, random.Random(f"{seed}/scanner")
            wire = port(start.port, start.framing) if start else None
            if start and wire:
                self.start_input = StartInput(clock, wire, start.command)
                clock.spawn(self.start_input.serve, "start")
            wire = wire if wire and not scanner.has_box else box(scanner)
            self.scanner = ScannerEmulator(
                clock, wire, rng, scanner.key, mock.jitter_ms / 1000, mock.drift_ppm, scanner.kind
            )
        if buttons.present and buttons.mock:
            self.button_box = box(buttons)
