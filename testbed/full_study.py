"""A small study with every kind of file that a lab brings: list, media, signal, recording, images.

Each name that must stay in the lab, and each that the lab chose, has a word that begins with zq.
"""

import json
from pathlib import Path

import nibabel
import numpy as np
import openpyxl
from PIL import Image
from scipy.io import wavfile

from controller.export.dataset import export
from controller.export.source import Source
from controller.journal.folders import list_visits
from controller.study.pair import decide
from controller.study.recorder.importing import Request, import_recording
from labfiles.layout import parse_tsv
from pavctl import simulate
from testbed.faces import RIG
from testbed.recorder import Recorder, write_text

_DEVICES = """
signals.grip = {source = "serial", port = "zqgripport", mock = true}
sound.mock = true
"""
_PROTOCOL = """
paradigm = "trials"
trials = "zqlistfile.xlsx"
lead_in_s = 1
lead_out_s = 1
outcome_s = 0.6
rating_confirm = false
"""
TRIALS = 12


def record_study(lab: Path) -> Path:
    """Rehearses sub-01 in the lab's folder, and returns the dataset."""
    _write_list(lab)
    (protocol := lab / "zqprotocol.toml").write_text(_PROTOCOL)
    (rig := lab / "zqrigfile.toml").write_text(RIG + _DEVICES)
    simulate(protocol, "01", root := lab / "data", rig=rig)
    (visit,) = list_visits(root)
    (pulses,) = root.glob("sub-01/func/*trigger_physio.tsv.gz")
    volumes = len(parse_tsv(pulses.read_bytes(), header=None, compression="gzip"))

    recorder = Recorder(100, volumes + 10)
    line = recorder.line([(5 + volume, 5) for volume in range(volumes)], width_s=0.05)
    path = write_text(lab / "zqrecording.txt", {"zqchannel": recorder.times_s % 3, "pulse": line})
    import_recording(root, visit, Request(path, "pulses", ["pulse"], recorder.rate_hz))

    stem = root / "sub-01/func/sub-01_task-trials_run-3_bold"
    image = nibabel.Nifti1Image(np.ones((2, 2, 2, volumes + 3), np.int16), np.eye(4))
    image.header.set_xyzt_units("mm", "sec")
    image.to_filename(f"{stem}.nii.gz")
    stem.with_suffix(".json").write_text(json.dumps({"RepetitionTime": 1, "TaskName": "trials"}))
    decide(root, Source.open(visit.path), ["run 1=run-3"])
    export(root)
    return root


def _write_list(lab: Path) -> None:
    """It names one picture by its whole path, one in a folder beside it, and a sound from above."""
    for name in ("zqhome/zqplus.png", "zqkind/minus.png"):
        (lab / name).parent.mkdir()
        Image.new("RGB", (8, 8), "red" if "plus" in name else "blue").save(lab / name)
    wavfile.write(lab / "zqhome/zqbeep.wav", 48_000, np.sin(np.arange(4800)) / 10)
    book = openpyxl.Workbook()
    book.properties.creator = "zqauthor"
    book.create_sheet("zqsheet").append(["zqaside"])
    sheet = book.worksheets[0]
    sheet.append(["zqtitle"])
    sheet.append(
        [
            "trial_type",
            "cue",
            "Cue (s)",
            "iti_s",
            "rating",
            "liquid",
            "volume_ml",
            "sound",
            "zqhead",
        ]
    )
    for trial in range(TRIALS):
        if trial % 2:
            row = ["minus", "zqkind\\minus.png", 2, 0.2, "zqquestion?", None, None, None, "no"]
        else:
            cue, sound = str(lab / "zqhome/zqplus.png"), f"../{lab.name}/zqhome/zqbeep.wav"
            row = ["plus", cue, 2, 0.3, "zqquestion?", "juice", 0.2, sound, "zqown"]
        sheet.append(row)
    book.save(lab / "zqlistfile.xlsx")
