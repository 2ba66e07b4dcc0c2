"""The experiment that a spreadsheet alone describes."""

import json
import tomllib

from PIL import Image


def protocol(folder, rows, name="list.csv", settings=""):
    (folder / name).write_text(rows)
    listed = name.replace("01", "{subject}")
    (folder / "p.toml").write_text(f'paradigm = "trials"\ntrials = "{listed}"\n{settings}')
    return folder / "p.toml"


def test_every_mistake_is_named_by_row_and_column(pavctl, tmp_path):
    rows = (
        "cue,cue_s,iti_s,liqiud,stimulus,rating\n"
        "fractal 1,five,4,,,\n,5,-1,,2,\nfractal 30,1,4,,,Why?\n"
    )
    result = pavctl("plan", protocol(tmp_path, rows))
    places = [
        "column liqiud: is that meant to be liquid", "row 2, column cue_s", "row 3, column cue:",
        "row 3, column iti_s", "row 3, column stimulus", "row 4, column cue:",
        "row 4, column cue_s",
    ]  # fmt: skip
    assert result.code == 2 and [place for place in places if place not in result.err] == []


def test_no_means_no_stimulus(pavctl, tmp_path):
    cells = ["", "0", "0.0", "no", "None", "FALSE", "-", "n/a", "1", "Yes", "TRUE", "Shock"]
    rows = "cue,cue_s,iti_s,stimulus\n" + "".join(f"tone,2,9,{cell}\n" for cell in cells)
    assert json.loads(pavctl("plan", protocol(tmp_path, rows), "--json").out)["stimuli"] == {
        "shock": 4
    }


def test_each_person_has_a_list_with_the_labs_own_pictures(pavctl, tmp_path):
    (tmp_path / "cues").mkdir()
    Image.new("CMYK", (8, 8)).save(tmp_path / "cues/Käse.JPG", "JPEG")
    file = protocol(tmp_path, "cue,cue_s,iti_s\ncues\\käse,2,4\n", "01.csv")
    (tmp_path / "02.csv").write_text("cue,cue_s,iti_s\ncues/Käse.JPG,2,7\n")
    report = json.loads(pavctl("plan", file, "--subjects", "1-2", "--json").out)
    assert [one["volumes"] for one in report["subjects"]] == [{"run 1": 29}, {"run 1": 32}]
    assert report["obstacles"] == []
    (tmp_path / "02.csv").write_text("cue,cue_s,iti_s\nbrie.png,2,7\n")
    assert "02.csv, row 2, column cue" in pavctl("plan", file, "--subject", "02").err


def test_init_writes_an_example_and_only_the_devices_that_it_needs(pavctl, tmp_path):
    def rig(name):
        assert pavctl("init", tmp_path / name, "--paradigm", name).code == 0
        return tomllib.loads((tmp_path / name / "rig.toml").read_text())

    trials, threat = rig("trials"), rig("threat")
    assert list(trials["lines"]) == ["juice"] and "sound" not in trials
    assert "sound" in threat and not {"lines", "limits"} & threat.keys()
    for name in ("trials", "threat"):
        files = tmp_path / name / "protocol.toml", "--rig", tmp_path / name / "rig.toml"
        assert pavctl("plan", *files).code == 0
    (tmp_path / "trials/trials.csv").write_text("cue,cue_s,iti_s\nfractal 1,1,1\n")
    assert "25 at TR 1 s" in pavctl("plan", tmp_path / "trials/protocol.toml").out


def test_a_second_heading_for_one_of_our_columns_is_refused(pavctl, tmp_path):
    rows = "cue,cue_s,iti_s,stimulus,Stimulus\ntone,2,9,,1\n"
    result = pavctl("plan", protocol(tmp_path, rows))
    assert result.code == 2 and "column Stimulus: another is too alike" in result.err
