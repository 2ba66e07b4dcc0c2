"""The limit of a rehearsal: its clock, heartbeats, drivers and emulators, with no experiment.

For as long as the usual visit lasts, the idle pumps are polled and the workers send heartbeats.
During its four scans the pulses are read, and the eye's samples are read and written. There is no
plan, picture, dose, gate, event or journal.
"""

import sys
from functools import partial
from pathlib import Path

from controller.bus.messages.base import ENGINE, INPUTS, JOURNAL, PUMPS, ROOM, SESSION, TRACKER
from controller.bus.messages.lifecycle import Directory
from controller.bus.messages.stop import SECRET_BYTES
from controller.bus.node import Node
from controller.bus.wiring import InprocWiring
from controller.rig.launch import Launch
from controller.rig.settings import mock_rig
from controller.runtime.host import VirtualRoom
from devices.clock import Clock, sleep
from devices.pumps.families import FAMILIES
from devices.pumps.pump import Pump
from devices.sample_file import SampleFile
from devices.scanner.listener import Listener
from devices.tracker.eye import Eye
from devices.tracker.eyelink import EyeLink
from devices.tracker.samples import SIGNATURE
from devices.tracker.standin import Pylink

VISIT_S, _RUNS, _VOLUMES, _TR_S, _DRAIN_S = 4327, 4, 1580, 0.6, 2.0


def _poll(clock: Clock, pumps: list[Pump]) -> None:
    while True:
        sleep(clock, 1)
        for pump in pumps:
            pump.read()


def _attend(node: Node) -> None:
    while True:
        node.attend()


def main(folder: Path) -> None:
    rig, room = mock_rig(), VirtualRoom()
    clock, hardware = room.clock, room.emulate(Launch(rig, folder, folder))
    end, wiring = clock.now() + VISIT_S, InprocWiring(clock)
    names = SESSION, JOURNAL, PUMPS, INPUTS, ENGINE, TRACKER, ROOM
    nodes = [Node(name, name, clock, wiring, bytes(SECRET_BYTES)) for name in names]
    for node in nodes:
        node.learn(Directory({SESSION: nodes[0].inbox.address}, {}))
        clock.spawn(partial(_attend, node), node.name)
    (chain,) = hardware.chains
    port, pumps = room.cables[chain].plug(), []
    for line in rig.lines.values():
        pumps.append(FAMILIES[line.pump].driver(clock, port, line.address))
        pumps[-1].connect(line.bore_mm)
    clock.spawn(partial(_poll, clock, pumps), "pumps")
    box = Listener(clock, [rig.scanner], lambda name, _: room.cables[name].plug())
    clock.spawn(lambda: list(box.heard()), "box")
    tracker = EyeLink(clock, Pylink(clock, Eye(rig.screen, 0), folder), rig.tracker, rig.screen)
    assert hardware.scanner
    for run in range(_RUNS):
        tracker.start(f"RUN{run}.EDF")
        file = SampleFile(folder / f"{run}.samples", SIGNATURE)
        clock.spawn(partial(hardware.scanner.scan, _TR_S, _VOLUMES), "scanner")
        for _ in range(round(_VOLUMES * _TR_S / _DRAIN_S)):
            sleep(clock, _DRAIN_S)
            file.append(tracker.drain())
        file.append(tracker.stop())
        file.close(durable=False)
    clock.sleep_until(end)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
