import codecs

import pytest

from controller.rig.settings import load_rig, mock_rig
from labfiles.errors import BadInput
from paradigms.loading.catalogue import load_protocol, protocol_names


@pytest.fixture
def lab(pavctl, tmp_path):
    assert pavctl("init", tmp_path / "lab").code == 0
    return tmp_path / "lab"


def edited(lab, *changes):
    text = (lab / "rig.toml").read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (lab / "edited.toml").write_text(text)
    return load_rig(lab / "edited.toml")


def test_the_first_rig_is_real_and_names_no_tracker(lab):
    rig = load_rig(lab / "rig.toml")
    assert (rig.simulated, rig.tracker.address, set(rig.line_of)) == (
        False,
        "",
        {"juice", "neutral"},
    )


@pytest.mark.parametrize("name", protocol_names())
def test_the_first_protocol_is_the_built_in_one(pavctl, tmp_path, name):
    pavctl("init", tmp_path, "--paradigm", name)
    own_list = {"trials": str(tmp_path / "trials.csv")} if name == "trials" else {}
    written = load_protocol(str(tmp_path / "protocol.toml"))
    assert written.settings == load_protocol(name, own_list).settings


def test_init_never_overwrites(pavctl, lab):
    (lab / "rig.toml").write_text("mine")
    assert pavctl("init", lab).code == 2
    (lab / "protocol.toml").unlink()
    assert pavctl("init", lab).code == 0
    assert (lab / "rig.toml").read_text() == "mine"
    assert pavctl("init", lab / "rig.toml" / "below").code == 2


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "utf-8"),
        (b"", "utf-16"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_files_as_notepad_saves_them(lab, mark, encoding):
    def read():
        return load_rig(lab / "rig.toml"), load_protocol(str(lab / "protocol.toml")).settings

    clean = read()
    for path in lab.glob("*.toml"):
        text = "# geändert\n" + path.read_text("utf-8")
        path.write_bytes(mark + text.replace("\n", "\r\n").encode(encoding))
    assert read() == clean


START = ("# start =", "start =")
SERIAL = ('source = "keyboard" ', 'source = "serial"\nport = "COM5" ')


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ([('key = "5"', "key = 3")], "trigger key '3' is also in buttons.keys"),
        ([('key = "5"', 'key = "T"'), ('"4"]', '"t"]')], "trigger key 'T'"),
        ([('key = "5"', 'key = "num_5"')], "one letter, digit or sign"),
        ([('"keyboard"', '"serial"')], "give the port"),
        ([('# port = "COM5"', 'port = "COM5"')], "a keyboard has no port"),
        ([SERIAL, ("# baud = 19200              # 57", "baud = 9600 # ")], "same source and baud"),
        ([SERIAL, ("usb:SERIAL1", "com5")], "has the port of a pump"),
        ([("usb:SERIAL2", "USB:serial1")], "Address 0 is given twice"),
        (
            [('"new-era"', '"chemyx"'), ('SERIAL2"\naddress = 0', 'SERIAL1"\naddress = 1')],
            "chained",
        ),
        ([('kind = "none"', 'kind = "eyelink"')], "give the address"),
        ([('[tracker]\nkind = "none"', "")], 'add it with kind = "none"'),
        ([('liquid = "neutral"', 'liquid = "juice"')], "same liquid"),
        ([("skip_pulses", "skip_puls")], "Did you mean 'skip_pulses'"),
        ([("format = 1", "format = 2")], "Upgrade"),
        ([("# pulses =", "pulses ="), ("# pulses_", "pulses_")], "Remove pulses_per_volume"),
        ([("# pulses_per", "pulses_per"), ("skip_pulses = 0", "skip_pulses = 5")], "whole volumes"),
        ([START, ("COM6", "usb:serial2")], "scanner.start has the port of a pump"),
        ([START, ('port = "COM6", ', "")], "give start.port"),
        ([START, ("[t]", "€")], "one byte"),
        ([START, SERIAL, ("COM6", "com5")], "Give both one baud"),
    ],
)
def test_a_mistake_is_refused_by_its_cause(lab, changes, cause):
    with pytest.raises(BadInput, match=cause):
        edited(lab, *changes)


def test_a_rehearsal_never_sends_the_start_command_to_the_real_port(lab):
    rig = edited(lab, START)
    assert (rig.scanner.start.port, rig.scanner.start.framing.baud) == ("COM6", 57600)
    assert mock_rig(like=rig).scanner.start.port == "mock:COM6"


def test_a_liquid_may_have_capitals(lab):
    assert edited(lab, ('liquid = "juice"', 'liquid = "Juice"')).line_of["juice"] == "juice"


def test_one_mock_marks_the_data_as_simulated(lab):
    assert edited(lab, ("photodiode = false", "mock = true")).simulated
    assert mock_rig(like=load_rig(lab / "rig.toml")).scanner.source == "serial"


def test_what_a_keyboard_box_may_type(lab):
    rig = load_rig(lab / "rig.toml")
    assert rig.typed_keys == set("12345")
    rig = edited(lab, ('"keyboard"', '"keyboard"\ndevice = "932"'))
    assert rig.typed_keys == set("12345")
    assert not edited(lab, SERIAL).typed_keys
