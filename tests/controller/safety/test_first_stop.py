"""`pavctl pump stop` tells a running controller before it loads or reads anything more."""

import subprocess
import sys
from contextlib import closing

import pytest

from controller.bus.codec import decode
from controller.bus.messages.stop import SECRET_BYTES, Stop
from controller.bus.wiring import ZmqWiring
from controller.cli.bench.pump_stop import stop_everything
from controller.delivery.first_stop import tell_controller
from controller.rig.folder_lock import NOTE, LockHolder, state_folder
from controller.rig.lock import RigLock
from devices.clock import RealClock
from labfiles.errors import BadInput


def test_a_rig_file_with_a_typo_does_not_keep_stop_from_the_controller(tmp_path):
    (rig := tmp_path / "rig.toml").write_text("[lines")
    clock, lock = RealClock(), RigLock(folder := state_folder(rig))
    with closing(ZmqWiring(clock)) as wiring:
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


@pytest.mark.parametrize(
    ("words", "sent"),
    [
        ("pump stop", True),
        ("pump stop --json --rig rig.toml", True),
        ("pump stop --rig other.toml", False),
        ("pump stop --help", False),
        ("pump status", False),
    ],
)
def test_stop_is_sent_before_any_heavy_library_is_loaded(tmp_path, words, sent):
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['typer', 'rich', 'pydantic', 'numpy']));"
        "from controller.cli.start import start; start()"
    )
    clock, lock = RealClock(), RigLock(state_folder(tmp_path / "rig.toml"))
    with closing(ZmqWiring(clock)) as wiring:
        inbox = wiring.inbox("pumps")
        lock.take()
        lock.advertise(LockHolder(inbox.address, inbox.address, None))
        command = [sys.executable, "-c", code, *words.split()]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        lock.leave()
        assert "halted; None in sys.modules" in ended.stderr
        assert bool(inbox.get(clock.now() + (30 if sent else 0.05))) == sent
