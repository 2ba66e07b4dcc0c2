import numpy as np
import pytest

from devices.clock import sleep
from devices.errors import DeviceError
from devices.sound.player import Player
from devices.sound.settings import SoundOutput
from devices.sound.standin import Psychtoolbox

SECOND = np.zeros((48000, 2), np.float32)
WASAPI = "Windows WASAPI"
OUTPUTS = [
    ("Speakers", WASAPI, 2), ("Speakers", "MME", 2), ("USB Speakers", WASAPI, 2),
    ("Old card", "Windows DirectSound", 2), ("Mic", WASAPI, 0),
]  # fmt: skip


def open_player(clock, outputs=OUTPUTS, library=None, **settings):
    library = library or Psychtoolbox(clock)
    library.devices = [
        {"DeviceIndex": n, "DeviceName": name, "HostAudioAPIName": api, "NrOutputChannels": outs}
        for n, (name, api, outs) in enumerate(outputs)
    ]
    return Player(clock, library, SoundOutput(**settings)), library


def test_a_device_is_found_by_words_of_its_name_and_never_guessed(clock):
    assert open_player(clock, device="speakers usb")[0].name == f"USB Speakers ({WASAPI})"
    with pytest.raises(DeviceError, match=r"Several .*: Speakers \(.*\); USB Speakers \(.*\)\."):
        open_player(clock, device="Speakers")
    with pytest.raises(DeviceError, match="No sound device fits 'Mic'"):
        open_player(clock, device="Mic")


def test_a_sound_system_that_times_badly_is_never_used(clock):
    assert open_player(clock, OUTPUTS[1::-1], device="Speakers")[0].name == f"Speakers ({WASAPI})"
    with pytest.raises(DeviceError, match="No sound device fits"):
        open_player(clock, device="Old card")
    with pytest.raises(DeviceError, match="default sound device cannot start a sound on time"):
        open_player(clock, OUTPUTS[1:])


def test_the_device_that_the_library_chose_is_the_one_named(clock):
    assert open_player(clock, [("HDMI 0", "ALSA", 2), ("PCH", "ALSA", 2)])[0].name == "PCH (ALSA)"


def test_a_device_that_is_slow_or_gives_no_times_is_refused(clock):
    with pytest.raises(DeviceError, match="latency of 180 ms"):
        open_player(clock, library=Psychtoolbox(clock, latency_s=0.18))
    library = Psychtoolbox(clock)
    library.untimed_from = library.GetSecs()
    with pytest.raises(DeviceError, match="does not say when it plays"):
        open_player(clock, library=library)


def test_a_sound_leaves_early_by_the_delay_to_the_ear(clock):
    player, library = open_player(clock, delay_ms=30)
    track = player.start(SECOND, due := clock.now() + 1)
    sleep(clock, 3)
    at_card = library.PsychPortAudio("GetStatus", track)["StartTime"] - library.GetSecs()
    assert at_card == pytest.approx(-2.03)
    assert player.playback(track).started == pytest.approx(due)


def test_a_device_that_is_unplugged_is_noticed(clock):
    player, library = open_player(clock)
    library.unplugged_at = library.GetSecs()
    sleep(clock, 1.1)
    with pytest.raises(DeviceError, match="stopped taking samples"):
        player.earliest_start()
