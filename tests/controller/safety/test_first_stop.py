"""`pavctl pump stop` tells a running controller before it loads or reads anything more."""

import subprocess
import sys
from contextlib import closing

import pytest

from controller.bus.codec import decode
from controller.bus.messages.stop import SECRET_BYTES, Stop
from controller.bus.wiring import TcpWiring
from controller.cli.stopping import stop_everything
from controller.pumping.first_stop import tell_controller
from controller.rig.folder_lock import NOTE, LockHolder, state_folder
from controller.rig.lock import RigLock
from devices.clock import RealClock
from labfiles.errors import BadInput


def test_a_rig_file_with_a_typo_does_not_keep_stop_from_the_controller(tmp_path):
    (rig := tmp_path / "rig.toml").write_text("[lines")
    clock, lock = RealClock(), RigLock(folder := state_folder(rig))
    with closing(TcpWiring(clock)) as wiring:
        inbox = wiring.inbox("pumps")
        lock.take()
        lock.advertise(LockHolder(inbox.address, inbox.address, None))
        with pytest.raises(BadInput, match="STOP was sent"):
            stop_everything(rig, None)
        assert isinstance(decode(inbox.get(clock.now() + 30)[SECRET_BYTES:]), Stop)
        note = (folder / NOTE).read_bytes()
        lock.leave()
        (folder / NOTE).write_bytes(note)  # as after a crash
        assert not tell_controller(folder, "test")


def test_it_loads_no_heavy_library_first():
    code = (
        "import sys, controller.cli.main as main, controller.cli.stopping; main.build_app('pump');"
        "sys.exit(' '.join({'numpy', 'pydantic'} & sys.modules.keys()) or 0)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""
