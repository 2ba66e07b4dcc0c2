"""A sound card that records: a PulseAudio null sink on a private socket, reached through ALSA."""

import os
import subprocess
import sysconfig
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.typing import NDArray

RATE_HZ = 48_000
_FRAME_BYTES = 8
_START_S = 30.0


class Recording:
    """What reached the sink, with the time at which each piece of it was read."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.arrivals: list[tuple[int, float]] = []  # samples so far, and the clock

    @property
    def samples(self) -> NDArray[np.float32]:
        whole = bytes(self.data[: len(self.data) // _FRAME_BYTES * _FRAME_BYTES])
        return np.frombuffer(whole, np.float32).reshape(-1, 2)

    def bursts(self, gap_s: float = 0.05) -> list[tuple[int, int]]:
        """The first sample of each stretch of sound, and the one after its last."""
        loud = np.flatnonzero(np.abs(self.samples).max(axis=1) > 1e-5)
        stretches = np.split(loud, np.flatnonzero(np.diff(loud) > gap_s * RATE_HZ) + 1)
        return [(int(one[0]), int(one[-1]) + 1) for one in stretches if len(one)]

    def time_of(self, sample: int) -> float:
        """By the promptest read within a second of it, since a read is never early."""
        near = [(count, t) for count, t in self.arrivals if abs(count - sample) < RATE_HZ]
        return min(t - (count - sample) / RATE_HZ for count, t in near)

    def read(self, descriptor: int) -> None:
        while piece := os.read(descriptor, 1 << 16):
            self.data += piece
            self.arrivals.append((len(self.data) // _FRAME_BYTES, time.perf_counter()))


@contextmanager
def recording_card(latency_ms: int = 5) -> Iterator[Recording]:
    """Meanwhile it is the only sound device of every process that this one starts."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        socket, config = folder / "socket", folder / "alsa.conf"
        # The library brings its own ALSA, which does not know where Debian keeps the plug-ins.
        plugins = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "alsa-lib")
        config.write_text(
            f'pcm_type.pulse.lib "{plugins}/libasound_module_pcm_pulse.so"\n'
            f'pcm.default {{ type pulse server "unix:{socket}" }}\n'
        )
        private = {"ALSA_CONFIG_PATH": str(config), "PULSE_SERVER": f"unix:{socket}"}
        private |= {"PULSE_COOKIE": str(folder / "cookie"), "JACK_NO_START_SERVER": "1"}
        stack.enter_context(mock.patch.dict(os.environ, private))
        homes = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), str(folder))
        buses = dict.fromkeys(("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"), "disabled:")

        def start(*command: str) -> "subprocess.Popen[bytes]":
            process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                env=os.environ | homes | buses,
            )  # fmt: skip
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        give_up, recording = time.monotonic() + _START_S, Recording()
        start(
            "pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no",
            "--disable-shm=yes", "--realtime=no",
            "-L", f"module-null-sink sink_name=card rate={RATE_HZ} format=float32le norewinds=1",
            "-L", f"module-native-protocol-unix socket={socket} auth-anonymous=1",
        )  # fmt: skip
        while not socket.exists() and time.monotonic() < give_up:
            time.sleep(0.02)
        recorder = start(
            "parec", "--device=card.monitor", "--format=float32le", f"--rate={RATE_HZ}",
            "--channels=2", f"--latency-msec={latency_ms}",
        )  # fmt: skip
        assert recorder.stdout
        reader = threading.Thread(target=recording.read, args=(recorder.stdout.fileno(),))
        reader.start()
        stack.callback(reader.join)
        stack.callback(recorder.kill)
        while not recording.data and time.monotonic() < give_up:
            time.sleep(0.02)
        if not recording.data:
            raise RuntimeError("PulseAudio did not start. scripts/test installs it.")
        yield recording
