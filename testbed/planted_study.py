"""A BIDS dataset of the sequential paradigm with known effects, made without any device.

The real plan is walked with the simulated participant. Eye traces and BOLD are made here, with
none of the analyses' code, so that the two cannot share a mistake.
"""

import json
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import signal, stats

from paradigms.loading.catalogue import load_protocol
from paradigms.plan.paradigm import Subject
from paradigms.plan.participant import Traits
from paradigms.plan.steps import Answer, Ask, Deliver, Phase, Record, Run, Show, Trial
from paradigms.walking.cursor import advance

Array = NDArray[np.float64]
TR_S, EYE_HZ, VOXEL_MM = 0.6, 50, 1.8
AFFINE = np.diag([VOXEL_MM] * 3 + [1])
SHAPE = (14, 4, 4)
REGIONS = {"identity": slice(0, 4), "nothing": slice(5, 9), "value": slice(10, 14)}  # along x
_STEP_S = 0.05


@dataclass
class Visit:
    events: dict[int, pd.DataFrame] = field(default_factory=dict)
    behaviour: dict[str, pd.DataFrame] = field(default_factory=dict)


def walk_visit(subject: str, learning_rate: float | None = None, **changes: Any) -> Visit:
    protocol, person = load_protocol("sequential", changes), Subject(subject)
    traits = Traits() if learning_rate is None else Traits(learning_rate=learning_rate)
    participant = protocol.paradigm.participant(traits, person.rng("participant"))
    plan, answer = protocol.plan(person), None
    events: dict[int, list[dict[str, Any]]] = defaultdict(list)
    records: dict[str, dict[int, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    while (step := advance(plan, answer)) is not None:
        answer = None
        if isinstance(step, Phase):
            phase, onset_s = step, 0.0
        elif isinstance(step, Trial):
            trial = {"trial": step.number, **step.columns}
        elif isinstance(step, Record):
            name = phase.name + (f"_run-{phase.number}" if phase.number else "")
            records[name][step.trial] |= {"trial": step.trial, **step.columns}
        elif isinstance(step, Ask):
            reaction = participant.see(step.whole_scene)
            answer = Answer(reaction.key, reaction.after_s)
        elif isinstance(step, Show | Deliver):
            reaction = (
                participant.see(step.whole_scene)
                if isinstance(step, Show)
                else participant.taste(step.liquid)
            )
            if step.event and isinstance(phase, Run):
                if isinstance(step, Deliver):  # the cue stays on the screen
                    events[phase.number or 1][-1]["duration"] += step.duration_s
                row = {"onset": onset_s, "duration": step.duration_s, "trial_type": step.event}
                events[phase.number or 1].append(
                    row | trial | {**step.columns, "arousal": reaction.arousal}
                )
            onset_s += step.duration_s
    return Visit(
        {run: pd.DataFrame(rows) for run, rows in events.items()},
        {name: pd.DataFrame(rows.values()) for name, rows in records.items()},
    )


def write_visit(root: Path, subject: str, visit: Visit) -> None:
    stem = f"sub-{subject}_task-sequential"
    tables = {f"func/{stem}_run-{run}_events.tsv": one for run, one in visit.events.items()}
    tables |= {f"beh/{stem}_acq-{name}_beh.tsv": one for name, one in visit.behaviour.items()}
    for name, table in tables.items():
        path = root / f"sub-{subject}" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        public = table.drop(columns="arousal", errors="ignore")
        public.to_csv(path, sep="\t", index=False, na_rep="n/a", float_format="%.4f")


def _series(events: pd.DataFrame, sizes: Any, kernel: Array, boxcars: bool, length: int) -> Array:
    drive = np.zeros(length)
    for onset_s, duration_s, size in zip(events["onset"], events["duration"], sizes, strict=True):
        start = round(onset_s / _STEP_S)
        steps = round(duration_s / _STEP_S) if boxcars else 1
        drive[start : start + steps] += size / (kernel.sum() if boxcars else kernel.max())
    return np.asarray(signal.fftconvolve(drive, kernel)[:length], np.float64)


def eye_samples(events: pd.DataFrame, rng: np.random.Generator, noise: float = 1.0) -> pd.DataFrame:
    """From 1 s before the run: 5 % dilation per unit of arousal, blinks, and foreshortening."""
    times_s = np.arange(-1, events["onset"].max() + 20, 1 / EYE_HZ)
    grid_s = np.arange(0, times_s[-1], _STEP_S)
    kernel = stats.gamma.pdf(np.arange(0, 10, _STEP_S), 4, scale=0.5)
    dilation = np.interp(
        times_s, grid_s, _series(events, events["arousal"], kernel, False, len(grid_s))
    )
    gaze = np.zeros((len(times_s), 2))
    for cue in events.dropna(subset="location").to_dict("records"):
        angle = math.tau * cue["location"] / 8
        looking = (times_s > cue["onset"] + 0.25) & (
            times_s <= cue["onset"] + cue["duration"] + 0.25
        )
        gaze[looking] = 345 * math.sin(angle), -345 * math.cos(angle)
    turned = np.hypot(gaze[:, 0] - 150, gaze[:, 1] - 500) / 2000  # from the camera's axis
    wander = signal.lfilter([1], [1, -0.995], rng.normal(0, 0.002 * noise, len(times_s)))
    size = 4000 * (1 + 0.05 * dilation + wander) * np.sqrt(np.cos(turned))
    for start in rng.integers(5, len(size) - 20, len(size) // (5 * EYE_HZ)):
        size[start - 3 : start + 14] *= 0.6  # the lid, closing and opening
        size[start : start + 10] = gaze[start : start + 10] = np.nan
    return pd.DataFrame(
        {
            "timestamp": np.rint(1000 * times_s) + 77_000,
            "x_coordinate": 960 + gaze[:, 0],
            "y_coordinate": 540 + gaze[:, 1],
            "pupil_size": size,
        }
    )


def write_eye(root: Path, subject: str, run: int, samples: pd.DataFrame, eye: int = 1) -> Path:
    name = f"sub-{subject}_task-sequential_run-{run}_recording-eye{eye}_physio"
    path = root / f"sub-{subject}" / "func" / f"{name}.tsv.gz"
    samples.round(1).to_csv(
        path,
        sep="\t",
        index=False,
        header=False,
        na_rep="n/a",
        compression={"method": "gzip", "compresslevel": 1},
    )
    sidecar = {"Columns": list(samples), "StartTime": -1, "SamplingFrequency": EYE_HZ}
    path.with_name(f"{name}.json").write_text(json.dumps(sidecar))
    return path


@dataclass(frozen=True)
class Brain:
    """What the BOLD holds. Sizes are a pattern's SD at the response's peak, in noise SDs."""

    csd: float = 0.5
    csp: float = 0.5
    boxcars: bool = False
    late_s: float = 0.0
    """How much later than the canonical response this brain's comes."""


def bold_runs(
    events: Mapping[int, pd.DataFrame],
    brain: Brain,
    rng: np.random.Generator,
    shape: tuple[int, ...] = SHAPE,
) -> dict[int, NDArray[np.float32]]:
    """Identity and value planted in their regions, on drift and autocorrelated noise."""
    lags_s = np.arange(0, 32, _STEP_S) - brain.late_s
    kernel = stats.gamma.pdf(lags_s, 6) - stats.gamma.pdf(lags_s, 16) / 6
    patterns = {name: rng.normal(size=(4, *shape[1:], 1)) for name in ("identity", "value")}
    runs = {}
    for run, table in events.items():
        volumes, stride = math.ceil((table["onset"].max() + 25) / TR_S), round(TR_S / _STEP_S)
        modelled = table[table["trial_type"].isin(["csd", "csp", "us"])]
        size = modelled["trial_type"].map({"csd": brain.csd, "csp": brain.csp, "us": 0})
        role, is_distal = modelled["role"].fillna(""), modelled["trial_type"] == "csd"
        # On an oddball trial, the CSd stands for the other liquid than the one that comes.
        misled = is_distal & (modelled["oddball"] == 1)
        signs: dict[str, Any] = {
            "identity": role.str.fullmatch(r"X|D\d*[13579]") * 1
            - role.str.fullmatch(r"Y|D\d*[02468]"),
            "value": np.where((modelled["outcome"] == "juice") != misled, 1, -1),
        }
        data = signal.lfilter([math.sqrt(0.75)], [1, -0.5], rng.normal(size=(*shape, volumes)))
        data += 1000 + rng.normal(0, 5, (*shape, 1)) * np.linspace(0, 1, volumes) ** 2
        data += _series(modelled, size * 0 + 1, kernel, brain.boxcars, volumes * stride)[::stride]
        for name, sign in signs.items():
            series = _series(modelled, sign * size, kernel, brain.boxcars, volumes * stride)
            data[REGIONS[name]] += patterns[name] * series[::stride]
        runs[run] = data.astype(np.float32)
    return runs


def write_bold(root: Path, subject: str, runs: Mapping[int, NDArray[np.float32]]) -> list[Path]:
    """As fMRIPrep names and places them."""
    folder = root / "derivatives" / "fmriprep" / f"sub-{subject}" / "func"
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for run, data in runs.items():
        image = nibabel.Nifti1Image(data, AFFINE)
        image.header.set_zooms((VOXEL_MM,) * 3 + (TR_S,))
        image.header.set_xyzt_units("mm", "sec")
        name = f"sub-{subject}_task-sequential_run-{run}_space-MNI_desc-preproc_bold.nii"
        paths.append(folder / name)
        image.to_filename(paths[-1])
    return paths


def write_masks(folder: Path) -> dict[str, Path]:
    paths = {name: folder / f"{name}.nii.gz" for name in REGIONS}
    for name, along_x in REGIONS.items():
        mask = np.zeros(SHAPE, np.uint8)
        mask[along_x] = 1
        nibabel.Nifti1Image(mask, AFFINE).to_filename(paths[name])
    return paths
