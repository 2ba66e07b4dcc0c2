"""Each stored file is damaged in turn. A command is then right or names it, and loses nothing."""

import random
import re
import shutil
import warnings

import pytest

from controller.export.dataset import export
from controller.journal.history import History
from controller.study.exclude import exclude
from controller.study.sharing.share import share
from labfiles.errors import BadInput, Refused
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.analysis.regressors.fitted import saved_fit
from pavctl import load, simulate

PLAN = """
from PIL import Image
from paradigms.api import *

def plan(settings, subject):
    yield Run("run", 1, tr_s=0.5)
    yield Trial(1)
    yield Show(Picture("cue"), 1, event="cue")
    yield Deliver("juice", 0.2)
    yield Record(1, {"rating": 3})
    yield Show(Cross(), 1)

PARADIGM = Paradigm("own", Settings, plan, lambda _: {"cue": Image.new("RGB", (8, 8), "red")})
"""
SEEDS = [0]


def files_of(root):
    paths = (path for path in root.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def is_the_labs(name):
    """The lab may edit these, so a change that leaves them readable is taken as meant."""
    return name.rpartition("/")[2].startswith(("participants.", "dataset_description.", "README"))


def damaged(content, how, rng):
    at = rng.randrange(len(content))
    changed = content[:at] + bytes([content[at] ^ 1 << rng.randrange(8)]) + content[at + 1 :]
    return {"emptied": b"", "cut": content[:at], "changed": changed}[how]


# Each command returns its result, and all that it said.


def loading(root):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        study = load(root)
    visits = study.visits[["subject", "excluded", "exclusion_reason", "verdict", "total_ml"]]
    tables = (visits, study.events, study.behaviour, study.doses)
    return [one.to_csv() for one in tables], " ".join(str(one.message) for one in said)


def analysing(root):
    dataset = open_dataset(root)
    endings = ("events.tsv", "events.json", "beh.tsv", "physio.tsv.gz", "physio.json")
    read = [path.read_bytes() for ending in endings for path in dataset.files("01", ending)]
    return (dataset.subjects, dataset.protocols, read), " ".join(dataset.warnings)


def resuming(root):
    history = History.read(root / "sourcedata/sub-01")
    return (history.total_ml, history.finished), " ".join(one.cause for one in history.damage)


def sharing(root):
    shutil.rmtree(copy := root.with_name("copy"), ignore_errors=True)
    shared = share(root, copy)
    files = files_of(copy)
    return (shared.subjects, {name: files[name] for name in files if not is_the_labs(name)}), ""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Its files, and each command's right result. 02 withdrew."""
    (plan := tmp_path_factory.mktemp("whole") / "plan.py").write_text(PLAN)
    root = plan.with_name("data")
    for subject, tracker in (("01", {"rate_hz": 250}), ("02", {"kind": "none"})):
        simulate(plan, subject, root, settings={"rig.tracker": tracker})
    exclude(root, "02", "left", withdrew=True)
    return root, {one: one(root)[0] for one in (loading, analysing, resuming, sharing)}


def cases(files, seed):
    """Sources get each kind of damage. What is rebuilt from them gets one kind, by turns."""
    kinds = ("emptied", "cut", "changed")
    names = sorted(name for name in files if files[name] and "sub-02" not in name)
    for index, name in enumerate(names):
        for how in kinds if name.startswith("sourcedata/") else [kinds[(index + seed) % 3]]:
            yield name, how


@pytest.mark.parametrize("seed", SEEDS)
def test_damage_to_any_file_is_harmless_or_named(study, tmp_path, seed):
    original, right = study
    assert faults_of(original, right, cases(files_of(original), seed), tmp_path, seed) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_so_is_damage_to_a_list_a_sound_a_signal_an_import_or_a_pairing(everything, tmp_path, seed):
    root = shutil.copytree(everything, tmp_path / "original")
    right = {one: one(root)[0] for one in (loading, analysing, sharing)}
    kinds = ("/inputs/", ".wav", "/signal-", "/imported/", "pairs.json", "recording-recorder")
    chosen = [one for one in cases(files_of(root), seed) if any(kind in one[0] for kind in kinds)]
    assert all(any(kind in name for name, _ in chosen) for kind in kinds)
    assert faults_of(root, right, chosen, tmp_path, seed) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_regressors_from_a_damaged_fit_are_right_or_name_it(everything, pavctl, tmp_path, seed):
    root = shutil.copytree(everything, tmp_path / "data")
    pavctl(
        "analyze", "learning", root, "--cue", "cue", "--outcome", "reinforced", "--column", "rating"
    )
    (path,) = root.rglob("results.json")
    good, dataset = path.read_bytes(), open_dataset(root)

    def fit():
        return saved_fit(dataset, None, "value")

    right, rng = fit(), random.Random(seed)
    digit = re.search(rb'"group".*?"alpha": 0\.(\d)', good, re.DOTALL).start(1)
    versions = [damaged(good, how, rng) for how in ("emptied", "cut", *["changed"] * 100)]
    for content in [*versions, good[:digit] + bytes([good[digit] ^ 1]) + good[digit + 1 :]]:
        path.write_bytes(content)
        try:
            assert fit() == right
        except BadInput as error:
            assert path.name in str(error)


def faults_of(original, right, damages, tmp_path, seed):
    good, root, faults = files_of(original), tmp_path / "data", []
    for name, how in damages:
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(original, root)
        (root / name).write_bytes(damaged(good[name], how, random.Random(f"{seed}{how}{name}")))
        for command, expected in right.items():
            try:
                result, said = command(root)
            except (BadInput, Refused) as error:
                result, said = None, str(error)
            if result != expected and not is_named(name, said):
                faults.append((name, how, command.__name__, said))
        try:
            export(root, "01")
        except (BadInput, Refused) as error:
            if not is_named(name, str(error)):
                faults.append((name, how, "export", str(error)))
        now = files_of(root)
        others = (one for one in good if one != name and not one.startswith(".pavctl/"))
        others = (one for one in others if not (is_the_labs(name) and is_the_labs(one)))
        faults += [(name, how, "lost", one) for one in others if now.get(one) != good[one]]
    return faults


def is_named(name, said):
    """A damaged list of exported files may show as a change to one of them."""
    in_list = name.startswith(".pavctl/") and "after it was exported" in said
    return in_list or name.rpartition("/")[2] in said
