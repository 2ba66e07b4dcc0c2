"""A Lab Streaming Layer stream as a source of samples."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from devices.clock import Clock
from devices.errors import DeviceError
from devices.signals.source import Row

_SEARCH_S = 1.0
_CONNECT_S = 3.0
_BUFFER_S = 30


class Inlet:
    """Samples keep the sender's stamps, moved to our clock. `lsl` is the pylsl module.

    With a `host`, only a stream from that computer is taken.
    """

    def __init__(self, clock: Clock, lsl: Any, name: str, host: str | None = None) -> None:
        self._clock, self._lsl, self._name = clock, lsl, name
        with self._waiting():
            found = _only_one(name, host, lsl.resolve_streams(_SEARCH_S))
            if found.channel_format() == lsl.cf_string:
                raise DeviceError(f"The stream '{name}' carries text.", "Name one of numbers.")
            self.host: str = found.hostname()
            self._inlet = lsl.StreamInlet(
                found, _BUFFER_S, 1, recover=False, processing_flags=lsl.proc_clocksync
            )
            self._inlet.time_correction(_CONNECT_S)  # or the first sample would wait for it
            self._inlet.open_stream(_CONNECT_S)

    def read(self, deadline: float) -> list[Row]:
        with self._waiting():
            first, stamp = self._inlet.pull_sample(max(deadline - self._clock.now(), 0))
            if first is None:
                return []
            more, stamps = self._inlet.pull_chunk() if self._inlet.samples_available() else ([], [])
        offset_s = self._clock.now() - self._lsl.local_clock()
        return [
            (t + offset_s, row) for t, row in zip([stamp, *stamps], [first, *more], strict=True)
        ]

    def close(self) -> None:
        self._inlet.close_stream()

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        try:
            with self._clock.blocking():
                yield
        except (RuntimeError, TimeoutError):  # pylsl's LostError and its own TimeoutError too
            raise DeviceError(
                f"The stream '{self._name}' does not answer.", "Check its program."
            ) from None


def _only_one(name: str, host: str | None, streams: list[Any]) -> Any:
    found = [one for one in streams if one.name() == name and host in (None, one.hostname())]
    if len(found) > 1:
        hosts = " and ".join(sorted({one.hostname() for one in found}))
        raise DeviceError(
            f"{len(found)} streams are named '{name}', on {hosts}.", "Close or rename the others."
        )
    if not found:
        present = ", ".join(sorted({one.name() for one in streams})) or "none"
        raise DeviceError(
            f"The stream '{name}' is missing. Streams here: {present}.",
            "Start its program, or correct stream. From another computer it needs network = true.",
        )
    return found[0]
