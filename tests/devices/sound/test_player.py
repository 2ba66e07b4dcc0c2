import numpy as np
import pytest

from devices.clock import sleep
from devices.errors import DeviceError
from devices.sound.player import Player
from devices.sound.settings import SoundOutput
from devices.sound.standin import Psychtoolbox

SECOND = np.zeros((48000, 2), np.float32)
OUTPUTS = [("Speakers", "MME", 2), ("Speakers", "WASAPI", 2), ("USB", "MME", 2), ("Mic", "MME", 0)]


def open_player(clock, **settings):
    library = Psychtoolbox(clock)
    library.devices = [
        {"DeviceIndex": n, "DeviceName": name, "HostAudioAPIName": api, "NrOutputChannels": outs}
        for n, (name, api, outs) in enumerate(OUTPUTS)
    ]
    return Player(clock, library, SoundOutput(**settings)), library


def test_a_device_is_found_by_words_of_its_name_and_never_guessed(clock):
    assert open_player(clock, device="wasapi speakers")[0].name == "Speakers (WASAPI)"
    with pytest.raises(DeviceError, match=r"Several .*: Speakers \(MME\); Speakers \(WASAPI\)\."):
        open_player(clock, device="Speakers")
    with pytest.raises(DeviceError, match=r"No sound device fits 'Mic'.*USB \(MME\)\.$"):
        open_player(clock, device="Mic")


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
