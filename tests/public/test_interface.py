import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pavctl as public
from paradigms import api

TYPED, ROOT = Path(__file__).with_name("typed_paradigm.py"), Path(__file__).parents[2]


def test_it_offers_all_of_the_paradigm_interface():
    assert [name for name in api.__all__ if getattr(public, name) is not getattr(api, name)] == []


def test_a_typed_paradigm_passes_mypy_strict():
    done = subprocess.run([sys.executable, "-m", "mypy", TYPED], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def test_simulate_returns_its_own_visit_and_prints_nothing(tmp_path, capsys):
    public.simulate(TYPED, "01", tmp_path)
    settings = {"trials": np.int64(3), "cues": ["a", "b"], "rig": {"tracker.rate_hz": 250}}
    study = public.simulate(str(TYPED), "05", str(tmp_path), session="2", settings=settings)
    assert study.visits[["subject", "session", "complete", "group"]].values.tolist() == [
        ["05", "2", True, "counterbalance-2"]
    ]
    columns = ["subject", "task", "paradigm_subject", "paradigm_task", "key"]
    assert study.behaviour[columns].values.tolist() == [["05", "liking", 2, "NA", 1]] * 3
    assert study.pupil("05", 1).timestamp.diff().median() == pytest.approx(0.004, abs=1e-4)
    again = public.simulate(TYPED, "05", tmp_path, session="2", settings=settings)
    assert (len(again.doses), len(public.load(tmp_path).visits)) == (len(study.doses), 2)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("settings", [{"runs": None}, {"runs": 0}, {"rnus": 1}])
def test_a_bad_setting_is_named_before_anything_is_written(tmp_path, settings):
    with pytest.raises(public.BadInput, match=next(iter(settings))):
        public.simulate("smoke", "01", tmp_path, settings=settings)
    assert list(tmp_path.iterdir()) == []


def python(code, folder):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_import_loads_nothing_heavy(tmp_path):
    done = python("import sys, pavctl; pavctl.BadInput; print(*sys.modules)", tmp_path)
    assert "pavctl" in done.stdout.split()
    assert not {"numpy", "pydantic", "controller"} & set(done.stdout.split())


def test_a_star_import_gives_every_name_and_an_unknown_one_is_an_error():
    names = {}
    exec("from pavctl import *", names)
    assert {"load", "simulate", "Study", "BadInput", "Refused", *api.__all__} <= names.keys()
    assert not hasattr(public, "laod")


@pytest.mark.parametrize(
    ("module", "own", "named"),
    [
        ("pavctl", "devices.py", "devices.py"),
        ("pavctl", "calibration.py", "calibration.py"),
        ("pavctl", "controller/__init__.py", "controller"),
        ("paradigms.api", "devices.py", "devices.py"),
    ],
)
def test_a_labs_file_that_hides_a_package_is_named(tmp_path, module, own, named):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text("raise SystemExit('It must not be run')")
    assert f"{tmp_path.resolve() / named} hides" in python(f"import {module}", tmp_path).stderr


def test_a_folder_of_data_hides_nothing(tmp_path):
    (tmp_path / "calibration").mkdir()
    assert python("import pavctl", tmp_path).returncode == 0
