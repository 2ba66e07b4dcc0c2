"""Playing sounds at set times with PsychPortAudio, whose own thread feeds the sound card."""

import wave
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from devices.clock import Clock, sleep
from devices.errors import DeviceError
from devices.sound.settings import SoundOutput
from labfiles.errors import BadInput

RATE_HZ = 48_000
LATEST_S = 0.1  # a sound that cannot start within this of its time is not played
_STALLED_S = 1.0
_FIRST_SAMPLES_S = 3.0
_PLAYBACK, _MIXER = 1, 8  # the library's modes
_LOW_LATENCY = 1
_UNTIMELY = ("MME", "Windows DirectSound", "Windows WDM-KS")  # there, only WASAPI times well
_DEFAULT: list[float] = []  # stands for an argument that is left to the library
_STALLED = (
    "The sound device has stopped taking samples.",
    "Check its cable, and that no other program has it.",
)

Samples = NDArray[np.float32]  # one row for each, with a column for each ear


def load_psychtoolbox() -> Any:
    try:
        import psychtoolbox
    except ImportError as error:
        raise DeviceError(
            f"The sound library cannot be loaded ({error}).",
            "Install pavctl's display extra, under Python 3.11 or 3.12.",
        ) from None
    return psychtoolbox


def read_stored(path: Path) -> Samples:
    """A sound as a visit stored it."""
    try:
        with wave.open(str(path)) as file:
            if (file.getsampwidth(), file.getframerate()) != (2, RATE_HZ):
                raise ValueError("it is not 16-bit at 48 kHz")
            count = file.getnframes()
            stored = np.frombuffer(file.readframes(count), np.int16)
            both = np.broadcast_to(stored.reshape(count, file.getnchannels()), (count, 2))
    except (OSError, EOFError, ValueError, wave.Error) as error:
        raise BadInput(
            f"The stored sound {path} cannot be read ({error}).",
            "Restore it, or delete it and start pavctl again, which makes it anew.",
        ) from None
    return np.ascontiguousarray(both / 32767, np.float32)


@dataclass(frozen=True)
class Playback:
    """How far one sound has got, by the library's account."""

    started: float | None  # when its first sample reaches the ear, on our clock
    played_s: float
    over: bool


class Player:
    """The card plays silence from the start, and each sound is mixed in on a track of its own.

    `library` is the `psychtoolbox` module, or its stand-in.
    """

    def __init__(self, clock: Clock, library: Any, settings: SoundOutput) -> None:
        self._clock, self._library, self._delay_s = clock, library, settings.delay_ms / 1000
        self._call("Verbosity", 2)
        # By default it suspends the desktop's sound server, and then hangs if it plays through it.
        self._call("EngineTunables", _DEFAULT, _DEFAULT, _DEFAULT, 0)
        self.devices = {
            int(one["DeviceIndex"]): f"{one['DeviceName']} ({one['HostAudioAPIName']})"
            for one in self._call("GetDevices") or ()
            if one["NrOutputChannels"] >= 2 and one["HostAudioAPIName"] not in _UNTIMELY
        }
        buffer_s = settings.buffer_ms / 1000 if settings.buffer_ms else _DEFAULT
        self._mixer = self._call(
            "Open", self._find(settings.device), _PLAYBACK + _MIXER, _LOW_LATENCY, RATE_HZ, 2,
            _DEFAULT, buffer_s,
        )  # fmt: skip
        try:
            self._start_mixer()
        except DeviceError:
            self.close()
            raise
        self._idle = [self._call("OpenSlave", self._mixer, _PLAYBACK)]

    @property
    def dropouts(self) -> int:
        """How often the card has run out of samples. The library can miss some."""
        return int(self._call("GetStatus", self._mixer)["XRuns"])

    @property
    def untimed(self) -> int:
        """How often the driver has not said when samples are heard. Onsets are then guesses."""
        return int(self._call("GetStatus", self._mixer)["TimeFailed"])

    def earliest_start(self) -> float:
        """The soonest that a sound asked for now can reach the ear.

        Raises if the card has stalled.
        """
        filled_to = self._call("GetStatus", self._mixer)["CurrentStreamTime"] - self._offset_s()
        if filled_to < self._clock.now() - _STALLED_S:
            raise DeviceError(*_STALLED)
        return float(max(filled_to, self._clock.now())) + self._delay_s

    def start(self, samples: Samples, due: float) -> int:
        """Have a sound reach the ear at `due`, or as soon after as it can. Returns its track."""
        track = self._idle.pop() if self._idle else self._call("OpenSlave", self._mixer, _PLAYBACK)
        self._call("FillBuffer", track, samples)
        when = due - self._delay_s + self._offset_s()
        self._call("Start", track, 1, when, 0, when + LATEST_S + len(samples) / RATE_HZ)
        return int(track)

    def playback(self, track: int) -> Playback:
        status = self._call("GetStatus", track)
        played_s = status["ElapsedOutSamples"] / RATE_HZ
        started = status["StartTime"] - self._offset_s() + self._delay_s if played_s else None
        return Playback(started, played_s, over=status["State"] == 0)

    def silence(self, track: int) -> None:
        """End a sound, or take back one that is still to come. It does not wait."""
        self._call("Stop", track, 0, 0)

    def release(self, track: int) -> None:
        """Let another sound use a track whose playback is over."""
        self._idle.append(track)

    def close(self) -> None:
        self._call("Close", self._mixer)

    def _start_mixer(self) -> None:
        self._call("Start", self._mixer, 0, 0, 0)
        give_up = self._clock.now() + _FIRST_SAMPLES_S
        # The first calls only fill the card's buffer, and do not show that it plays.
        while (status := self._call("GetStatus", self._mixer))["ElapsedOutSamples"] < RATE_HZ / 4:
            if self._clock.now() > give_up:
                raise DeviceError(*_STALLED)
            sleep(self._clock, 0.05)
        if not (name := self.devices.get(int(status["OutDeviceIndex"]))):
            raise DeviceError(
                "The default sound device cannot start a sound on time.", self._choose(self.devices)
            )
        self.name = name
        untimed = self.untimed  # a driver may lack the time while it starts
        sleep(self._clock, LATEST_S)
        if self.untimed > untimed:
            raise DeviceError(
                f"{name} does not say when it plays, so onsets would be wrong.",
                self._choose(self.devices),
            )
        if (latency_s := status["PredictedLatency"]) > LATEST_S:
            raise DeviceError(
                f"{name} has a latency of {1000 * latency_s:.0f} ms, and {1000 * LATEST_S:.0f} is "
                "the most at which a sound can follow an answer, and STOP can end it.",
                "Lower sound.buffer_ms, or use a wired sound card.",
            )
        if status["SampleRate"] != RATE_HZ:
            raise DeviceError(
                f"{self.name} runs at {status['SampleRate']:g} Hz.",
                "Set it to 48000 Hz in the system's sound settings.",
            )

    def _find(self, wanted: str) -> object:
        if not self.devices:
            raise DeviceError(
                "This computer has no stereo sound output.",
                "Plug one in. On Windows, it needs a WASAPI driver.",
            )
        names = {index: name.casefold() for index, name in self.devices.items()}
        if not (words := wanted.casefold().split()):
            return _DEFAULT
        found = [index for index, name in names.items() if name.split() == words]
        found = found or [i for i, name in names.items() if all(word in name for word in words)]
        if len(found) != 1:
            raise DeviceError(
                f"{'Several sound devices fit' if found else 'No sound device fits'} '{wanted}'.",
                self._choose(found or self.devices),
            )
        return found[0]

    def _choose(self, indices: Iterable[int]) -> str:
        choices = "; ".join(self.devices[index] for index in indices)
        return f"Plug in the right one, or set sound.device to one of: {choices}."

    def _offset_s(self) -> float:
        """The library's clock less ours. On Linux that is the time of day, which can be set."""
        readings = []
        for _ in range(3):  # the quickest is the one that was not interrupted
            before, theirs, after = self._clock.now(), self._library.GetSecs(), self._clock.now()
            readings.append((after - before, theirs - (before + after) / 2))
        return float(min(readings)[1])

    def _call(self, command: str, *arguments: object) -> Any:
        try:
            return self._library.PsychPortAudio(command, *arguments)
        except Exception as error:  # it raises nothing narrower
            raise DeviceError(
                f"The sound library failed at {command}: {str(error).strip().rstrip('.')}.",
                "Check the device's cable, and that no other program has it.",
            ) from None
