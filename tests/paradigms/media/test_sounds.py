import numpy as np
import pytest
import soundfile

from devices.sound.player import read_stored
from labfiles.errors import BadInput
from paradigms.api import Sound, noise, read_sound, read_sounds, tone
from paradigms.loading.catalogue import load_protocol
from paradigms.media.sounds import to_wav


def level_db(samples):
    return 10 * np.log10(np.mean(samples**2))


def sine(rate_hz, duration_s=0.5):
    times_s = np.arange(int(rate_hz * duration_s)) / rate_hz
    return 0.5 * np.sin(2 * np.pi * 440 * times_s) * np.sin(np.pi * times_s / duration_s) ** 2


def test_a_tone_has_its_pitch_and_level_and_no_click():
    samples = tone(440, 1, level_db=-10).samples[:, 0]
    assert np.abs(np.fft.rfft(samples)).argmax() == 440
    assert level_db(samples[480:-480]) == pytest.approx(-10, abs=0.02)
    assert np.abs(samples[[*range(10), *range(-10, 0)]]).max() < 0.001


def test_noise_keeps_to_its_seed_band_and_level():
    samples = noise(1, band_hz=(1000, 2000), seed=3).samples[:, 0]
    assert np.array_equal(samples, noise(1, band_hz=(1000, 2000), seed=3).samples[:, 0])
    assert not np.array_equal(samples, noise(1, band_hz=(1000, 2000)).samples[:, 0])
    power = np.abs(np.fft.rfft(samples)) ** 2
    assert power[1000:2001].sum() > 0.995 * power.sum()
    assert level_db(samples) == pytest.approx(-20, abs=0.2)


@pytest.mark.parametrize(
    "name, rate_hz, subtype, tolerance",
    [
        ("a.wav", 44100, "PCM_24", 1e-4),
        ("a.WAV", 96000, "FLOAT", 1e-4),
        ("a.wav", 8000, "PCM_U8", 0.02),
        ("é 日本.flac", 22050, "PCM_16", 1e-3),
        ("a.aiff", 48000, "PCM_16", 1e-4),
        ("a.ogg", 44100, "VORBIS", 0.03),
        ("a.mp3", 44100, "MPEG_LAYER_III", 0.03),
    ],
)
def test_a_file_is_played_at_its_pitch_in_its_own_ear(tmp_path, name, rate_hz, subtype, tolerance):
    soundfile.write(tmp_path / name, sine(rate_hz)[:, None] * [1, 0], rate_hz, subtype)
    (sound,) = read_sounds(tmp_path).values()
    (stored := tmp_path / "stored").write_bytes(to_wav(sound))
    assert np.abs(read_stored(stored) - sine(48000)[:, None] * [1, 0]).max() < tolerance


@pytest.mark.parametrize("content", [None, b"", b"not a sound", np.zeros((99, 6)), np.zeros(0)])
def test_a_file_that_cannot_be_played_is_named(tmp_path, content):
    if isinstance(content, bytes):
        (tmp_path / "bad.wav").write_bytes(content)
    elif content is not None:
        soundfile.write(tmp_path / "bad.wav", content, 44100)
    with pytest.raises(BadInput, match=r"bad\.wav cannot be"):
        read_sound(tmp_path / "bad.wav")


@pytest.mark.parametrize(
    "sounds, words",
    [
        ("{'bip': tone(440, 1)}", "a, trial 2: there is no sound 'beep'"),
        ("{'beep': tone(440, 1, level_db=70)}", "line 2: .* -80 to -3.1"),
        ("{'beep': noise(1, level_db=-3)}", "so that nothing clips"),
        ("{'beep': tone(440, 1000)}", "it lasts 1000 s"),
        ("{'beep': tone(440, 0.01)}", "ramp_s"),
        ("{'beep': noise(1, band_hz=(900, 800))}", "is empty"),
        ("{'beep': Sound([0, 32767] * 99)}", "from -1 to 1"),
        ("{'beep': Sound([float('nan')] * 99)}", "from -1 to 1"),
        ("{'beep': 'beep.wav'}", "plain names to sounds"),
        ("{'../beep': tone(440, 1)}", "plain names to sounds"),
        ("{'beep': tone(440, 1), 'Beep': tone(440, 1)}", "differ by case"),
    ],
)
def test_proofreading_finds_a_slip_in_the_sounds(tmp_path, sounds, words):
    (file := tmp_path / "mine.py").write_text(
        f"from paradigms.api import *\nsounds = lambda settings: {sounds}\n"
        "def plan(settings, subject):\n"
        "    yield Phase('a'); yield Trial(2)\n"
        "    if (yield Ask(Cross(), (1, 2))).key == 1:\n"
        "        yield Play('beep')\n"
        "    yield Show(Cross(), 1)\n"
        "PARADIGM = Paradigm('mine', Settings, plan, sounds=sounds)\n"
    )
    with pytest.raises(BadInput, match=words):
        load_protocol(str(file))


def test_a_mono_sound_reaches_both_ears(tmp_path):
    (stored := tmp_path / "a.wav").write_bytes(to_wav(Sound(sine(48000))))
    assert np.abs(read_stored(stored) - sine(48000)[:, None]).max() < 1e-4


@pytest.mark.parametrize("name", ["cue.wav", "cue.aiff"])
def test_a_file_that_was_cut_short_is_refused(tmp_path, name):
    pytest.importorskip("soundfile").write(path := tmp_path / name, np.zeros(4800), 48000)
    read_sound(path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(BadInput, match="cut short"):
        read_sound(path)
