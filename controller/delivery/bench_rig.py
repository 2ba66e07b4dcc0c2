"""The rig that bench work is done on: the lab's own, or a simulation's."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomlkit

from calibration.density import ml_per_g
from controller.bus.messages.base import Event
from controller.bus.messages.room import Pumped
from controller.delivery.running_rig import RunningRig
from controller.journal.folders import simulated_flags
from controller.mocks.settings import Mock
from controller.rig.folder_lock import state_folder
from controller.rig.launch import Launch, current_calibrations, load_mock, simulation_folder
from controller.rig.settings import Rig, load_rig, mock_rig
from controller.runtime.host import VirtualHost
from controller.runtime.processes import ProcessHost
from devices.balance.dialects import DIALECTS
from devices.balance.driver import Balance
from devices.balance.emulator import BalanceEmulator, Pan
from devices.cable import Cable
from devices.clock import wall_time
from devices.pumps.pump import Load
from labfiles.errors import BadInput
from labfiles.saving import save

_HIDDEN_GAIN, _HIDDEN_OFFSET_ML = 0.94, 0.02
_DRIP_SD_G = 0.003  # what clings to the tip, or falls from it


@dataclass(frozen=True)
class BenchRig:
    rig: Rig
    folder: Path  # its state folder
    mock: Mock
    rehearsal: bool  # in virtual time

    def start(self, trials: Mapping[str, list[Load]] | None = None) -> RunningRig:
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
    if False in simulated_flags(out):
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
    stored = {"format": 1, **mock.model_dump(exclude_defaults=True)}
    save(bench.folder / "mock.toml", tomlkit.dumps(stored))
    return replace(bench, mock=mock)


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
