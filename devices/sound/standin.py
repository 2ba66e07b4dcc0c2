"""A silent stand-in for the `psychtoolbox` module, after PsychPortAudio's own help texts."""

import math
import re
from dataclasses import dataclass
from typing import Any

from devices.clock import Clock

_EPOCH_S = 1000.0  # its clock is not ours
_DEVICE = {
    "DeviceIndex": 0.0, "DeviceName": "Simulated headphones", "HostAudioAPIName": "mock",
    "NrOutputChannels": 2.0,
}  # fmt: skip


@dataclass
class _Stream:
    duration_s: float = math.inf
    start: float = math.inf
    end: float = -math.inf


class Psychtoolbox:
    """Samples are handed to the card `latency_s` before they are heard, and cannot be taken back.

    From `unplugged_at` on the library's clock, the card takes no more.
    """

    def __init__(self, clock: Clock, latency_s: float = 0.01) -> None:
        self._clock, self.latency_s = clock, latency_s
        self.devices = [_DEVICE]
        self.unplugged_at = math.inf
        self.dropouts = 0
        self.untimed_from = math.inf  # from then on, the driver gives its buffers no time
        self._streams: list[_Stream] = []
        self._device, self._rate_hz = 0, 0.0

    def GetSecs(self) -> float:
        return self._clock.now() + _EPOCH_S

    def PsychPortAudio(self, command: str, *arguments: Any) -> Any:
        filled_to = min(self.GetSecs(), self.unplugged_at) + self.latency_s
        match command, arguments:
            case "Verbosity" | "EngineTunables", _:
                pass
            case "GetDevices", ():
                return self.devices
            case "Open", (device, _, _, rate_hz, *_):
                self._device = self._default() if device == [] else device
                self._rate_hz, self._streams = rate_hz, [_Stream()]
                return 0
            case "OpenSlave", (0, _):
                self._streams.append(_Stream())
                return len(self._streams) - 1
            case "FillBuffer", (handle, samples):
                self._streams[handle].duration_s = len(samples) / self._rate_hz
            case "Start", (handle, _, when, 0, *stop_time):
                stream = self._streams[handle]
                stream.start = max(when, filled_to)
                stream.end = min([stream.start + stream.duration_s, *stop_time])
            case "Stop", (handle, 0, 0):
                self._streams[handle].end = min(self._streams[handle].end, filled_to)
            case "GetStatus", (handle,):
                return self._status(self._streams[handle], filled_to)
            case "Close", (0,):
                self._streams = []
            case _:
                raise Exception("Usage error")
        return None

    def _default(self) -> int:
        """The default device, passing over a monitor's output if there is another."""
        names = [str(one["DeviceName"]).lower() for one in self.devices]
        return next((n for n, name in enumerate(names) if not re.search("hdmi|display", name)), 0)

    def _status(self, stream: _Stream, filled_to: float) -> dict[str, float]:
        played_s = max(min(filled_to, stream.end) - stream.start, 0)
        over = filled_to >= stream.end and self.GetSecs() < self.unplugged_at
        return {
            "State": 0 if over else 2 if played_s else 1,
            "StartTime": stream.start if played_s else 0,
            "CurrentStreamTime": stream.start + played_s if played_s else 0,
            "ElapsedOutSamples": round(played_s * self._rate_hz),
            "XRuns": self.dropouts,
            "TimeFailed": int(max(self.GetSecs() - self.untimed_from, 0) / self.latency_s),
            "PredictedLatency": self.latency_s,
            "SampleRate": self._rate_hz,
            "OutDeviceIndex": self._device,
        }
