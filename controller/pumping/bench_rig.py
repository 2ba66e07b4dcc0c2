"""The rig that bench work is done on: the lab's own, or a simulation's."""

import json
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from calibration.density import ml_per_g
from controller.bus.messages.base import Event
from controller.bus.messages.room import Pumped
from controller.mocks.settings import Mock
from controller.runtime.host import VirtualHost
from controller.rig.launch import Launch, current_calibrations, load_mock, simulation_folder
from controller.runtime.processes import ProcessHost
from controller.rig.settings import Rig, load_rig, mock_rig, state_folder
from controller.pumping.running_rig import RunningRig
from controller.visit.setup import first_header, subject_folders
from devices.balance.dialects import DIALECTS
from devices.balance.driver import Balance
from devices.balance.emulator import BalanceEmulator, Pan
from devices.cable import Cable
from devices.clock import wall_time
from devices.pumps.pump import Load
from labfiles.errors import BadInput
from labfiles.saving import save
from paradigms.walk import Outline

_HIDDEN_GAIN, _HIDDEN_OFFSET_ML = 0.94, 0.02
_DRIP_SD_G = 0.003  # what clings to the tip, or falls from it


@dataclass(frozen=True)
class BenchRig:
    rig: Rig
    folder: Path  # its state folder
    mock: Mock
    rehearsal: bool  # in virtual time

    def running(self, trials: Mapping[str, list[Load]] | None = None) -> RunningRig:
        launch = Launch(
            self.rig,
            self.folder / "bench" / f"{wall_time():%Y-%m-%d}",
            self.folder,
            current_calibrations(self.rig, self.folder),
            self.mock,
            trials=trials or {},
        )
        return RunningRig(launch, VirtualHost() if self.rehearsal else ProcessHost())


def lab_bench(rig_file: Path) -> BenchRig:
    rig, folder = load_rig(rig_file), state_folder(rig_file)
    return BenchRig(rig, folder, load_mock(folder), rehearsal=False)


def simulated_bench(
    out: Path,
    like: Path | None = None,
    liquids: Sequence[str] = ("juice", "neutral"),
    changes: Mapping[str, Any] | None = None,
) -> BenchRig:
    """The rig that `pavctl simulate --out` uses. `changes` has its tables `rig` and `mock`."""
    if out.is_file():
        raise BadInput(f"{out} is a file. Give a folder.")
    headers = [first_header(folder) for folder in subject_folders(out).values()]
    if any(header and not header.simulated for header in headers):
        raise BadInput(f"{out} holds real data. For its rig, give --rig FILE and no --out.")
    changes, folder = changes or {}, simulation_folder(out.resolve())
    lines = {*liquids, *load_mock(folder).pump_gain}  # with those calibrated for other protocols
    rig = mock_rig(lines, like=load_rig(like) if like else None, changes=changes.get("rig"))
    return BenchRig(rig, folder, load_mock(folder, changes.get("mock")), rehearsal=True)


def with_hidden_error(bench: BenchRig, line: str) -> BenchRig:
    """Give the emulated pump an error, unless it has one, and keep that for later simulations."""
    mock = bench.mock
    if line not in mock.pump_gain and line not in mock.pump_offset_ml:
        mock = mock.model_copy(
            update={
                "pump_gain": mock.pump_gain | {line: _HIDDEN_GAIN},
                "pump_offset_ml": mock.pump_offset_ml | {line: _HIDDEN_OFFSET_ML},
            }
        )
    text = "format = 1\n"
    for key, value in mock.model_dump(exclude_defaults=True).items():
        if isinstance(value, dict):
            text += "".join(f"{key}.{json.dumps(name)} = {value[name]}\n" for name in value)
        else:
            text += f"{key} = {json.dumps(value)}\n"
    save(bench.folder / "mock.toml", text)
    return replace(bench, mock=mock)


def usual_dose(phases: Sequence[Outline], liquid: str) -> Load:
    """The protocol's commonest dose of this liquid, or else of any."""
    doses = [dose for phase in phases for _, dose in phase.doses]
    if not doses:
        raise BadInput("That protocol gives no liquid. Name one that does with --protocol.")
    own = [dose for dose in doses if dose.liquid == liquid] or doses
    return Counter(Load(dose.volume_ml, dose.rate_ml_min) for dose in own).most_common(1)[0][0]


def dripping_balance(running: RunningRig, make: str, density_g_ml: float) -> Balance:
    """The real driver on an emulated balance, which catches what the emulated pumps give."""
    clock, rng, pan = running.clock, random.Random(0), Pan(capacity_g=5000)
    cable = Cable(clock, "the emulator's port", DIALECTS[make].framing.baud)
    clock.spawn(BalanceEmulator(clock, cable.device, make, pan).serve, "balance")

    def drip(event: Event) -> None:
        if isinstance(event, Pumped):
            pan.add(event.liquid_ml / ml_per_g(density_g_ml) + rng.gauss(0, _DRIP_SD_G), event.t)

    running.supervisor.listeners.append(drip)
    return Balance(clock, cable.plug(), DIALECTS[make])
