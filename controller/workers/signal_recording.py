"""One signal's file for one attempt at a phase."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from controller.bus.messages.signals import SignalEnd, SignalStart
from controller.bus.messages.visit import PhaseStart
from controller.bus.node import Node
from devices.sample_file import SYNC_S, SampleFile
from devices.signals.samples import SAMPLE, SIGNATURE
from devices.signals.settings import SignalInput
from labfiles.saving import write_remedy

_CLOSE_S = 10.0


class SignalRecording:
    """A disk that fails ends the recording with a warning, and the signal stays live."""

    def __init__(
        self, node: Node, folder: Path, name: str, signal: SignalInput, start: PhaseStart
    ) -> None:
        self._node, self._name = node, name
        self._path = folder / f"signal-{name}-{start.phase}-{start.arming}.samples"
        self._file: SampleFile | None = None
        self._samples, self._sync_at = 0, 0.0
        with self._writing():
            self._file = SampleFile(self._path, SIGNATURE)
        if self._file:
            node.emit(SignalStart(name, start.phase, start.arming, self._path.name, signal.units))

    def add(self, values: list[tuple[float, float]]) -> None:
        if not (file := self._file):
            return
        with self._writing():
            file.append(np.array(values, SAMPLE))
            self._samples += len(values)
            if (now := self._node.clock.now()) >= self._sync_at:
                self._sync_at = now + SYNC_S
                file.start_sync()

    def close(self) -> None:
        if not (file := self._file):
            return
        self._node.beat(grace_s=_CLOSE_S)
        with self._writing():
            file.close()
        if self._file:
            self._node.emit(SignalEnd(self._path.name, self._samples, file.crc32))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """The devices are read meanwhile, so a slow disk delays no sample."""
        try:
            with self._node.clock.blocking():
                yield
        except OSError as error:
            file, self._file = self._file, None
            with suppress(OSError, ValueError):
                if file:
                    file.close()
            self._node.warn(
                f"The signal {self._name} is not recorded for the rest of this phase "
                f"({error.strerror}). {write_remedy(error)}"
            )
