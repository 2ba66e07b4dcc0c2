"""A word is planted in all that a user can type or name, and sought in all that gets published."""

import gzip
import json
import random
import re
import shutil
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from scipy.io import wavfile

from controller.export import aliases
from controller.export.dataset import export
from controller.study.exclude import exclude
from controller.study.rename import rename_subject
from controller.study.sharing.share import share
from controller.study.status import StudyStatus
from controller.visit.actions import work_up
from devices.clock import sleep
from labfiles.aliases import read_aliases
from labfiles.errors import BadInput
from paradigms.loading.catalogue import load_protocol
from pavctl import load, simulate
from testbed.faces import Room

nibabel = pytest.importorskip("nibabel")

RIG = """
name = "zqrig"
lines.juice = {pump = "new-era", syringe = "BD 60 ml", tubing_ml = 2, port = "zqport", mock = true}
stimulators.shock = {kind = "byte", port = "zqbox", bit = 7, mock = true, max_pulses = 5, \
spacing_s = 1, max_per_visit = 20}
scanner.mock = true
buttons.mock = true
screen.mock = true
tracker.kind = "none"
"""
PLAN = """
from pathlib import Path
from paradigms.api import *  # zqcode

class Own(Settings):
    folder: Path
    remark: str = ""

def pictures(settings):
    return {"cue": next(iter(read_pictures(settings.folder).values()))}

def plan(settings, subject):
    read_trials("zqlist.csv")
    for run in (1, 2):
        yield Run("run", run, tr_s=0.5)
        for trial in (1, 2):
            yield Trial(trial)
            yield Show(Picture("cue"), 3, event="cue")
            yield Deliver("juice", 0.2) if trial == 1 else Stimulate("shock", 1, 0.1, event="us")
            yield Show(Cross(), 1)
            yield Record(trial, {"rating": trial * int(subject.id) ** 2, "role": "ab"[trial - 1]})

PARADIGM = Paradigm("own", Own, plan, pictures)
"""
full_study = pytest.importorskip("testbed.full_study")
PLANTED = "".join(Path(one).read_text("utf-8") for one in (__file__, full_study.__file__))
WORDS = sorted(set(re.findall(r"zq[a-z]{3,}", PLANTED)), reverse=True)  # a word before its start
FUNC = "sub-01/func/sub-01_task-own_run-1"
FOLDER_PLAN = """
from pathlib import Path
from paradigms.api import *

HERE = Path(__file__).parent / "media"

def plan(settings, subject):
    yield Run("run", 1, tr_s=0.5)
    for trial, name in enumerate(read_pictures(HERE), 1):
        yield Trial(trial, {"item": name, "labelled": int(name == "zqlabel")})
        yield Play(next(iter(read_sounds(HERE))))
        yield Show(Picture(name), 1, event=f"cue_{name}")
        yield Record(trial, {name: 1, "item": name})

PARADIGM = Paradigm(
    "own", Settings, plan, lambda _: read_pictures(HERE), sounds=lambda _: read_sounds(HERE)
)
"""
PUBLISHED = ("*", "sub-*/**/*", "stimuli/**/*", "derivatives/pavctl-analysis/**/*")
ANALYSIS = ("analyze", "behaviour", "--by", "role", "--pool", "--json")


def typed(word):
    """As people type: with quotes, tabs, accents and what looks like markup."""
    pieces = random.Random(word).sample(['"', "\t", "; ", "ü", "<b>", "=", " ", "\\", "/"], 3)
    return f"x{pieces[0]}{word}{pieces[1]}{pieces[2]}x"


def visit(room, subject, pictures):
    lobby = room.lobby(f"folder='{pictures}'", "remark=zqsetting")
    room.open(subject, lobby=lobby)
    room.do("new_tube", line="juice")
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    for on in (False, True):
        room.do("electrodes", stimulator="shock", on=on)
    work_up.try_level(room.opened, "shock", "2 zqlevel")
    sleep(room.clock, 2)
    work_up.rate_level(room.opened, "shock", typed("zqrating"))
    work_up.choose_level(room.opened, "shock", "1 zqlevel", typed("zqwhy"))
    room.do("note", text=typed("zqnote"))
    room.do("scan", name=typed("zqscan"), number="2")
    assert room.perform() is None
    if subject == "01":
        room.do("redo", phase=0, reason=typed("zqredo"))
        assert room.perform() is None
    room.do("leave_out", phase=1, reason=typed("zqleft"))
    room.do("mouthpiece", inserted=False)
    room.do("electrodes", stimulator="shock", on=False)
    room.close()


def add_the_labs_files(root):
    (anat := root / "sub-01/anat").mkdir()
    for kind, name in ((nibabel.Nifti1Image, "T1w.nii.gz"), (nibabel.Nifti2Image, "T2w.nii")):
        image = kind(np.arange(8, dtype=np.int16).reshape(2, 2, 2), np.eye(4))
        image.header.set_xyzt_units("mm", "sec")
        image.header["descrip"] = image.header["aux_file"] = b"zqheader"
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"zqextension"))
        image.to_filename(anat / f"sub-01_{name}")
    private = {"ImageComments": "zqcomment", "AcquisitionDateTime": f"{date.today()}T10:00:00"}
    (root / "T1w.json").write_text(json.dumps({"EchoTime": 0.003, "PatientName": "zqname"}))
    (anat / "sub-01_T1w.json").write_text(json.dumps(private | {"Manufacturer": "zqmaker"}))
    for run in (FUNC, FUNC.replace("run-1", "run-9")):
        path = root / f"{run}_recording-belt_physio.tsv.gz"
        with path.open("wb") as file, gzip.GzipFile("zqoriginal", "wb", fileobj=file) as packer:
            packer.write(b"0.5\n0.7\n")
        timing = {"Columns": ["zqbelt"], "SamplingFrequency": 1, "StartTime": 0}
        described = {"zqbelt": {"Units": "V", "Probe": "zqprobe"}, "Source": "/lab/zqsource.acq"}
        (root / f"{run}_recording-belt_physio.json").write_text(json.dumps(timing | described))
    for name in ("sub-01/sub-01_scans.tsv", "sub-01/anat/zqfile.txt", "stimuli/x.txt", "CHANGES"):
        (root / name).write_text("zqstray")
    rows = "".join(f"sub-0{n}\t2{n}\tzqcell\tzqsite\n" for n in range(1, 6))
    (root / "participants.tsv").write_text("participant_id\tage\tremark\tsite\n" + rows)


def words_in(root, paths):
    """The planted words, today's date and the folder, wherever they are in names or bytes."""
    found = set()
    for path in filter(lambda one: one.is_file(), paths):
        content = path.read_bytes()
        content += gzip.decompress(content) if path.suffix == ".gz" else b""
        content += b" " + str(path.relative_to(root)).encode()
        words = "|".join([*WORDS, str(date.today())])
        found |= {one.decode() for one in re.findall(words.encode(), content)}
    return found


def published_words(root):
    return words_in(root, (path for one in PUBLISHED for path in root.glob(one)))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """03 is excluded, and 04 withdrew. 02's pictures came from another folder."""
    lab = tmp_path_factory.mktemp("zqlab")
    (notes := PngInfo()).add_text("Author", "zqauthor")
    (lab / "zqlist.csv").write_text("trial,remark\n1,zqunread\n")
    with Room(lab, RIG, PLAN) as room:
        room.protocol = str(shutil.move(room.protocol, lab / "zqplan.py"))
        for subject in ("01", "02", "03", "04"):
            (pictures := lab / ("zqother" if subject == "02" else "zqfolder")).mkdir(exist_ok=True)
            Image.new("RGB", (8, 8), "red").save(pictures / "zqphoto.png", pnginfo=notes)
            visit(room, subject, pictures)
    export(room.out)
    exclude(room.out, "03", typed("zqreason"))
    exclude(room.out, "04", typed("zqgone"), withdrew=True)
    return room.out


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "zqdata")


def test_no_typed_word_gets_out_unlisted(root, pavctl, tmp_path, empty):
    stored = words_in(root, (root / "sourcedata").rglob("*"))
    assert stored >= {"zqnote", "zqredo", "zqleft", "zqrating", "zqwhy", "zqscan", "zqphoto"}
    results = json.loads(pavctl(*ANALYSIS, root).out)
    assert results["excluded"] == [{"subject": "03"}, {"subject": "04"}] and results["warnings"]
    assert published_words(root) == {"zqlevel"}

    events = load(root).without_excluded().events
    add_the_labs_files(root)
    said = json.loads(pavctl("share", root, copy := empty.root, "--keep", "Site", "--json").out)
    listed = set(re.findall("|".join(WORDS), json.dumps(said["free_text"])))
    assert listed == {"zqlevel", "zqsetting", "zqmaker", "zqbelt", "zqsite"}
    assert said["to_read"] == ["code/own/paradigm.py"]
    assert words_in(copy, copy.rglob("*")) == listed | {"zqcode", "zqlist"}  # in the code
    assert {"CHANGES", "participants' column remark", "sidecar PatientName"} < {*said["left_out"]}

    assert "zqlist.csv, which the plan read" in said["left_out"]
    assert (said["withdrew"], said["excluded"]) == (["04"], ["03"])
    assert [row["participant_id"] for row in empty.rows("participants.tsv")] == [
        f"sub-{one}" for one in said["subjects"]
    ]
    assert not any(b"sub-04" in path.read_bytes() for path in copy.rglob("*.*") if path.is_file())
    assert not [*copy.rglob("sub-04*"), *copy.rglob(".*"), *copy.rglob("*run-9*")]
    assert empty.cells("*_recording-belt_physio.tsv.gz") == [["0.5"], ["0.7"]]
    assert empty.sidecar("*_T1w.json") == {"EchoTime": 0.003, "Manufacturer": "zqmaker"}
    for path in copy.rglob("*.nii*"):
        assert nibabel.load(path).get_fdata().ravel().tolist() == list(range(8))
    assert [issue for issue in empty.validate() if issue["severity"] == "error"] == []

    again = json.loads(pavctl(*ANALYSIS, copy).out)
    assert again["statistics"] == results["statistics"] and again["warnings"] == results["warnings"]
    assert load(copy).without_excluded().events.equals(events)


def test_share_says_what_it_does_not_do_and_changes_nothing(root, pavctl, tmp_path):
    def files():
        return {path: path.read_bytes() for path in root.rglob("*.*") if path.is_file()}

    before, result = files(), pavctl("share", root, tmp_path / "copy")
    assert files() == before and "README" not in result.out
    (root / "README.md").write_text("Ours now")
    assert "README.md" in share(root, tmp_path / "second").left_out
    for words in ("does not deface", "column level: '1 zqlevel'", "withdrew: sub-04"):
        assert words in result.out
    refused = {"in use": tmp_path / "copy", "inside the dataset": root / "copy"}
    for said, out in (refused | {"is a file": tmp_path / "copy/README.md/copy"}).items():
        result = pavctl("share", root, out)
        assert (result.code, said in result.err) == (2, True)


def test_lists_media_recordings_and_results_give_away_only_the_names_of_conditions(
    everything, pavctl, tmp_path, empty
):
    root = shutil.copytree(everything, tmp_path / "zqdata")
    fit = ("--cue", "cue", "--outcome", "reinforced", "--column", "rating")
    assert pavctl("analyze", "learning", root, *fit).code == 0
    design = ("--format", "bids", "--modulate", "plus:rescorla_wagner.value")
    assert pavctl("regressors", root, *design, "--out", out := tmp_path / "zqdesign").code == 0
    chosen = {"zqplus", "zqkind", "zqbeep", "zqquestion", "zqhead", "zqown", "zqchannel"}
    assert published_words(root) == chosen
    assert words_in(out, out.rglob("*")) <= chosen

    said = json.loads(pavctl("share", root, copy := empty.root, "--json").out)
    assert set(re.findall("|".join(WORDS), json.dumps(said["free_text"]))) == chosen
    assert words_in(copy, copy.rglob("*")) == chosen
    assert said["free_text"]["trial list's column zqhead"] == ["no", "zqown"]

    def shown(dataset):
        columns = ["planned_onset", "trial_type", "stim_file", "cue", "zqhead", "liquid"]
        return load(dataset).events[columns].to_csv()

    simulate(copy / "code/trials/protocol.toml", "01", again := tmp_path / "again")
    assert shown(again) == shown(root)


def test_names_that_come_from_a_folder_get_aliases_unless_the_plan_has_them(tmp_path, monkeypatch):
    (media := tmp_path / "media").mkdir()
    for name, colour in {"zqjohn_1": "red", "zqtwin": "red", "zqlabel": "blue"}.items():
        Image.new("RGB", (8, 8), colour).save(media / f"{name}.png")
    wavfile.write(media / "zqvoice.wav", 48_000, np.sin(np.arange(4800)) / 10)
    (plan := tmp_path / "plan.py").write_text(FOLDER_PLAN)
    with monkeypatch.context() as as_released:
        as_released.setattr(aliases, "_READS_A_FOLDER", re.compile("(?!)"))
        as_released.setattr(
            "controller.export.pictures.published", Path.read_bytes
        )  # with their metadata
        as_released.setattr("controller.export.dataset.clean_exported_pictures", lambda _: [])
        simulate(plan, ["01", "02"], root := tmp_path / "data", jobs=1)
    assert published_words(root) == {"zqjohn", "zqtwin", "zqlabel", "zqvoice"}

    said = share(root, copy := tmp_path / "copy")
    assert words_in(copy, copy.rglob("*")) == {"zqlabel"}
    assert "zqlabel.png" in said.free_text["column stim_file"]
    export(root, "01")
    assert (root / "stimuli/zqtwin.png").exists()  # which the tables of 02 still name
    export(root)
    assert published_words(root) == {"zqlabel"}
    key, events = read_aliases(root), load(root).events
    assert key.keys() == {"zqjohn_1", "zqtwin", "zqvoice"} and len(set(key.values())) == 3
    assert all((root / "stimuli" / name).is_file() for name in events["stim_file"].dropna())
    assert events.equals(load(copy).events)
    assert set(events["item"].dropna()) == {key["zqjohn_1"], key["zqtwin"], "zqlabel"}
    stored = root / "sourcedata/aliases.tsv"
    stored.write_text(stored.read_text().replace(key["zqvoice"], key["zqtwin"]))
    export(root)
    assert read_aliases(root) == key


def test_a_labs_faces_get_aliases_and_keep_their_scores(pavctl, tmp_path):
    (faces := tmp_path / "zqfaces").mkdir()
    people, rng = ["s1", *(f"zqface {n}" for n in range(11))], np.random.default_rng(0)
    files = [f"{person}_{view}.png" for person in people for view in (0, 30, 330)]
    for name in files:
        grey = Image.fromarray(rng.integers(60, 200, (60, 35), np.uint8))
        Image.merge("LA", (grey, grey.point(lambda level: 255 * (level > 70)))).save(faces / name)
    settings = {"faces": faces, "identities": 12, "rig.tracker.kind": "none"}
    settings |= {"pair_showings": 5, "repeats_per_block": 0, "reward_blocks": 1, "memory_blocks": 1}
    simulate("preconditioning", "01", root := tmp_path / "data", settings=settings)
    key = read_aliases(root)
    assert len(set(key.values())) == 12 and "s1" in set(load(root).events["trial_type"])
    assert not list(root.glob("stimuli/s1_*"))

    def analysed(dataset, images):
        rows = "".join(f"{name},{at * at % 7}\n" for at, name in enumerate(images))
        (scores := tmp_path / "zqscores.csv").write_text("image,memorability\n" + rows)
        found = json.loads(
            pavctl("analyze", "behaviour", dataset, "--scores", scores, "--json").out
        )
        return [one for one in found["statistics"] if "memorability" in one["name"]]

    found = analysed(root, files)
    assert found and all(one["n"] >= 3 for one in found)
    share(root, copy := tmp_path / "copy")
    assert published_words(root) == words_in(copy, copy.rglob("*")) == set()
    public = [f"{key[one.replace(' ', '-')]}_{view}" for one in people for view in (0, 30, 330)]
    assert analysed(copy, public) == found


def test_a_list_that_was_edited_between_people_is_another_protocol(tmp_path):
    for subject, cue_s in (("01", 1), ("02", 2)):
        (path := tmp_path / "list.csv").write_text(f"cue,cue_s,iti_s\ntone,{cue_s},1\n")
        settings = {"trials": str(path), "lead_in_s": 1, "lead_out_s": 1}
        simulate(
            "trials", subject, tmp_path / "data", settings=settings | {"rig.tracker.kind": "none"}
        )
    assert [one.setting for one in StudyStatus.read(tmp_path / "data").differences] == [
        "trials.content"
    ]


def test_an_empty_folder_is_filled_and_not_replaced(root, tmp_path, monkeypatch):
    (tmp_path / "copy").mkdir()
    monkeypatch.chdir(tmp_path / "copy")
    share(root, Path())
    assert Path("participants.tsv").is_file() and not list(Path().glob(".*"))


def test_a_withdrawal_holds_however_it_was_recorded(root, tmp_path):
    exclude(root, "04", "another reason")
    exclude(root, "03", "Withdrew consent")
    with (root / "participants.tsv").open("w") as table:
        table.write("participant_id\texcluded\texclusion_reason\n2\tyes\twithdrawn\n")
    assert share(root, tmp_path / "copy").subjects == ["01"]


def test_images_that_stayed_under_a_corrected_id_are_not_shared(root, tmp_path):
    (root / "sub-03/anat").mkdir()
    nibabel.save(nibabel.Nifti1Image(np.ones((2, 2, 2)), None), root / "sub-03/anat/sub-03_T1w.nii")
    rename_subject(root, "03", "07", leave_images=True)
    exclude(root, "07", "", withdrew=True)
    shared = share(root, tmp_path / "copy")
    assert shared.subjects == ["01", "02"] and "sub-03, which has no visit" in shared.left_out


def test_a_copy_that_fails_leaves_nothing(root, tmp_path):
    (root / "sub-03/anat").mkdir()
    (root / "sub-03/anat/sub-03_T1w.nii").write_text("not an image")
    with pytest.raises(BadInput, match=r"sub-03_T1w\.nii is damaged"):
        share(root, tmp_path / "copy")
    assert list(tmp_path.iterdir()) == [root]


def test_a_shared_protocol_loads_as_it_was_run(empty, tmp_path):
    empty.simulate("--set", "wording=de", "--set", "task=taste", "--set", "rig.tracker.kind=none")
    share(empty.root, tmp_path / "copy")
    (header,) = empty.events("journal.header")
    protocol = load_protocol(str(tmp_path / "copy/code/taste/protocol.toml"))
    assert protocol.settings.model_dump(mode="json") == header["settings"]
    assert (protocol.paradigm.name, dict(protocol.wording.texts)) == ("taste", header["wording"])
