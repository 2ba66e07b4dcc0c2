"""Sounds for a paradigm: tones, noise, and a lab's own files."""

import io
import math
import re
import wave
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from labfiles.errors import BadInput, need_extra
from paradigms.media.pictures import media_name

RATE_HZ = 48_000
SUFFIXES = (".wav", ".flac", ".aif", ".aiff", ".ogg", ".mp3")
_LONGEST_S = 600
_UNHEARD_DB = 1.0  # about the least change of level that people notice
_FULL_SCALE = 32767


class Sound:
    """Samples from -1 to 1: one row for each, with one column, or two for left and right.

    They are brought from `rate_hz` to 48 kHz, at which every sound is stored and played.
    """

    def __init__(self, samples: ArrayLike, rate_hz: int = RATE_HZ) -> None:
        given = np.array(samples, np.float64, ndmin=1)
        given = given[:, None] if given.ndim == 1 else given
        if given.ndim != 2 or given.shape[1] not in (1, 2):
            raise ValueError(f"a sound needs one or two columns, and its shape is {given.shape}")
        if not 1000 <= rate_hz <= 384_000:
            raise ValueError(f"rate_hz is {rate_hz}, and must be from 1000 to 384000")
        _check_duration(len(given) / rate_hz)
        if not (peak := np.abs(given).max()) <= 1:
            raise ValueError(f"its samples reach {peak:g}, and must lie from -1 to 1")
        self.samples = _unclipped(_resampled(given, rate_hz), "at 48 kHz")

    def __repr__(self) -> str:
        return f"<a sound of {self.duration_s:g} s>"

    @property
    def duration_s(self) -> float:
        return len(self.samples) / RATE_HZ


def tone(
    frequency_hz: float, duration_s: float, *, level_db: float = -20, ramp_s: float = 0.01
) -> Sound:
    """A sine wave. `level_db` is its RMS relative to full scale, and `ramp_s` fades each end."""
    if not 0 < frequency_hz < RATE_HZ / 2:
        raise ValueError(f"frequency_hz is {frequency_hz}, and must be between 0 and 24000")
    times_s = np.arange(_check_duration(duration_s)) / RATE_HZ
    return _shaped(math.sqrt(2) * np.sin(2 * np.pi * frequency_hz * times_s), level_db, ramp_s)


def noise(
    duration_s: float,
    *,
    level_db: float = -20,
    ramp_s: float = 0.01,
    band_hz: tuple[float, float] = (20, 20_000),
    seed: int = 0,
) -> Sound:
    """Noise with equal power at each frequency of the band. A seed always gives the same."""
    count = _check_duration(duration_s)
    frequencies_hz = np.fft.rfftfreq(count, 1 / RATE_HZ)
    inside = (band_hz[0] <= frequencies_hz) & (frequencies_hz <= band_hz[1]) & (frequencies_hz > 0)
    if not inside.any():
        raise ValueError(f"the band {band_hz} is empty. Give its lower edge first, or widen it")
    # NumPy keeps RandomState's numbers the same from release to release.
    phases = np.random.RandomState(seed).random_sample(len(inside))
    samples = np.fft.irfft(inside * np.exp(2j * np.pi * phases), count)
    return _shaped(samples / samples.std(), level_db, ramp_s)


def read_sound(path: Path) -> Sound:
    """A file as it is, without ramps. It is lowered, by at most 1 dB, only where it would clip."""
    soundfile = need_extra("soundfile", "display")
    try:
        with Path(path).open("rb") as file, soundfile.SoundFile(file) as opened:
            _check_duration(opened.frames / opened.samplerate)
            _check_whole(Path(path))
            samples = opened.read(always_2d=True)
            if opened.format in ("MP3", "OGG"):  # their decoders overshoot
                samples = _unclipped(samples, "decoded")
            return Sound(samples, opened.samplerate)
    except OSError as error:
        raise BadInput(f"{path} cannot be read ({error.strerror}).", "Correct its path.") from None
    except (soundfile.LibsndfileError, ValueError) as error:
        why = str(getattr(error, "error_string", error)).rstrip(".")
        raise BadInput(
            f"{path} cannot be used as a sound ({why}).",
            "Save it again as a mono or stereo WAV, at 48 kHz.",
        ) from None


def _check_whole(path: Path) -> None:
    """The library reads a WAV or AIFF file that was cut short as far as it goes, without a word."""
    with path.open("rb") as file:
        tag, size = file.read(4), file.read(4)
    declared = int.from_bytes(size, "little" if tag == b"RIFF" else "big")
    # A program that writes to a pipe cannot know the size, and gives about 2 GB or more.
    if tag in (b"RIFF", b"FORM") and path.stat().st_size < declared < 2_000_000_000:
        raise BadInput(f"{path} is cut short.", "Copy it again from its source.")


def read_sounds(folder: Path) -> dict[str, Sound]:
    """The folder's sounds in order of name, under names made as those of pictures are."""
    if not Path(folder).is_dir():
        raise BadInput(f"The sound folder {folder} does not exist.", "Correct the protocol.")
    sounds: dict[str, Sound] = {}
    for path in sorted(Path(folder).iterdir(), key=lambda path: path.name.lower()):
        if path.suffix.lower() in SUFFIXES and not path.name.startswith("."):
            if (name := media_name(path.stem).strip("-_") or "sound") in sounds:
                raise BadInput(f"{path} has nearly the same name as another sound.", "Rename one.")
            sounds[name] = read_sound(path)
    return sounds


def storable_names(sounds: Mapping[str, Sound], where: str) -> set[str]:
    """The sounds' names, once it is sure that each can be stored under its own."""
    files: dict[str, str] = {}
    for name, sound in sounds.items():
        plain = isinstance(name, str) and re.fullmatch(r"[^\W_][\w-]{0,59}", name)
        if not (plain and isinstance(sound, Sound)):
            raise BadInput(
                f"{where}: sounds must map plain names to sounds, and {name!r:.70} does not.",
                "Use up to 60 letters, digits and hyphens, and tone, noise, read_sound or Sound.",
            )
        if (other := files.setdefault(name.casefold(), name)) != name:
            raise BadInput(f"{where}: sounds {other} and {name} differ by case.", "Rename one.")
    return set(files.values())


def to_wav(sound: Sound) -> bytes:
    """The sound as a visit stores and plays it, in 16 bits."""
    file = io.BytesIO()
    with wave.open(file, "wb") as out:
        out.setparams((sound.samples.shape[1], 2, RATE_HZ, 0, "NONE", ""))
        out.writeframes(np.rint(sound.samples * _FULL_SCALE).astype(np.int16).tobytes())
    return file.getvalue()


def _check_duration(duration_s: float) -> int:
    """Refuse a sound that is too short or too long. Returns its duration in samples."""
    if not 0.001 <= duration_s <= _LONGEST_S:
        raise ValueError(f"it lasts {duration_s:g} s, and must last from 1 ms to {_LONGEST_S} s")
    return round(duration_s * RATE_HZ)


def _shaped(samples: NDArray[np.float64], level_db: float, ramp_s: float) -> Sound:
    """Scale samples whose RMS is 1, and fade both ends with half a cosine."""
    most_db = -20 * math.log10(np.abs(samples).max())
    if not -80 <= level_db <= most_db:
        most_db = math.floor(10 * most_db) / 10
        raise ValueError(
            f"level_db is {level_db}, and must be from -80 to {most_db:g} so that nothing clips"
        )
    if not 0 <= 2 * ramp_s <= len(samples) / RATE_HZ:
        raise ValueError(f"ramp_s is {ramp_s}, and must be from 0 to half of duration_s")
    count = int(ramp_s * RATE_HZ)
    ramp = np.sin(np.linspace(0, np.pi / 2, count, endpoint=False)) ** 2
    envelope = np.concatenate([ramp, np.ones(len(samples) - 2 * count), ramp[::-1]])
    return Sound(samples * envelope * 10 ** (level_db / 20))


def _resampled(samples: NDArray[np.float64], rate_hz: int) -> NDArray[np.float64]:
    if rate_hz == RATE_HZ:
        return samples
    # Padded to whole seconds, both lengths are exact, and the end does not ring into the start.
    seconds = math.ceil(len(samples) / rate_hz + 0.1)
    spectrum = np.fft.rfft(samples, int(seconds * rate_hz), axis=0)
    padded = np.fft.irfft(spectrum, seconds * RATE_HZ, axis=0) * RATE_HZ / rate_hz
    return padded[: round(len(samples) * RATE_HZ / rate_hz)]


def _unclipped(samples: NDArray[np.float64], when: str) -> NDArray[np.float64]:
    """Peaks can grow between a file's samples. A sound is lowered to fit, if nobody can hear it."""
    if (peak := float(np.abs(samples).max())) <= 1:
        return samples
    if (over_db := 20 * math.log10(peak)) > _UNHEARD_DB:
        raise ValueError(f"{when} its peaks would be clipped: lower it by {math.ceil(over_db)} dB")
    return samples / peak
