"""Eye data on the scanner's time line, from the link and from the tracker's own file."""

import json
import zlib

import numpy as np
import pytest

from controller.export.dataset import export
from devices.tracker.eye import Eye
from devices.tracker.samples import SIGNATURE, read_samples

PHYSIO = "*_run-1_recording-eye1_physio"


def keep_samples(data, chosen):
    """As if the link had carried only some. Returns them all."""
    samples = read_samples(path := data.one("eye-*.samples"))
    path.write_bytes(SIGNATURE + (kept := samples[chosen]).tobytes())
    ended = {"samples": len(kept), "crc32": zlib.crc32(kept.tobytes())}
    data.rewrite(lambda event: [event | ended if event["kind"] == "tracker.stop" else event])
    return samples


def write_asc(path, samples, name, *, eyes=("RIGHT",), rate_hz=500):
    lines = [f"START\t{samples[0][0]:.0f} \t{' '.join(eyes)}\tSAMPLES\tEVENTS", "PUPIL\tDIAMETER"]
    lines.append(f"SAMPLES\tGAZE\t{' '.join(eyes)}\tRATE\t{rate_hz}.00")
    lines += [f"MSG\t{samples[50][0]:.0f} 2 PAVCTL {name}"] * bool(name)
    for t, x, y, pupil in samples.tolist():
        eye = "\t   .\t   .\t    0.0" if np.isnan(pupil) else f"\t{x:.1f}\t{y:.1f}\t{pupil:.1f}"
        lines.append(f"{t:.0f}{eye * len(eyes)}\t...")
    lines.append(f"EFIX R   {samples[4000][0]:.0f}\t{samples[4099][0]:.0f}\t200\t1.0\t1.0\t900")
    path.write_text("\n".join([*lines, "END\t0\n"]))
    return path


def edf_name(data):
    return data.rows("*_attempts.tsv")[0]["tracker_file"]


@pytest.mark.parametrize(("rate_hz", "drift_ppm"), [(250, 900), (2000, -900)])
def test_a_planted_response_comes_out_within_one_sample(empty, monkeypatch, rate_hz, drift_ppm):
    def sample(_, t):  # a sharp peak whenever the clock is a multiple of 4 s
        return np.ones_like(t), np.ones_like(t), 9000 - 4000 * np.abs((t + 2) % 4 - 2)

    monkeypatch.setattr(Eye, "sample", sample)
    settings = [f"rig.tracker.rate_hz={rate_hz}", f"mock.tracker_drift_ppm={drift_ppm}"]
    empty.simulate(*(w for one in [*settings, "mock.drift_ppm=300"] for w in ("--set", one)))
    table, sidecar = empty.numbers(f"{PHYSIO}.tsv.gz"), empty.sidecar(f"{PHYSIO}.json")
    by_sidecar = sidecar["StartTime"] + np.arange(len(table)) / sidecar["SamplingFrequency"]
    assert table[:, 0] == pytest.approx(by_sidecar, abs=1e-4)
    flips = [flip for flip in empty.events("display.flip") if flip["event"] == "csd"]
    cues = [row for row in empty.rows("*_events.tsv") if row["trial_type"] == "csd"]
    assert len(cues) == 4
    for flip, cue in zip(flips, cues, strict=True):
        planted_s = float(cue["onset"]) + (-flip["t"] % 4) / (1 + 300e-6)
        near = np.abs(by_sidecar - planted_s) < 1
        assert abs(by_sidecar[near][table[near, 3].argmax()] - planted_s) < 1 / rate_hz


def test_a_gap_stays_a_gap_and_moves_nothing(smoke):
    before = smoke.numbers(f"{PHYSIO}.tsv.gz")
    keep_samples(smoke, np.r_[:5000, 6000 : len(before)])
    export(smoke.root)
    before[5000:6000, 1:] = np.nan
    np.testing.assert_array_equal(smoke.numbers(f"{PHYSIO}.tsv.gz"), before)
    [gap] = (row for row in smoke.cells(f"{PHYSIO}events.tsv.gz") if row[2] == "gap")
    assert [float(gap[0]), float(gap[1])] == pytest.approx([before[5000, 0], 2], abs=1e-3)
    assert "No eye samples for 2.0 s" in smoke.report().text


def test_a_blink_is_missing_and_never_zero(smoke):
    table = smoke.numbers(f"{PHYSIO}.tsv.gz")
    in_blink = np.zeros(len(table), bool)
    for onset, duration, kind, _ in smoke.cells(f"{PHYSIO}events.tsv.gz"):
        since_s = table[:, 0] - float(onset) + 0.001
        in_blink |= (kind == "blink") & (since_s > 0) & (since_s < float(duration))
    assert in_blink.any() and (table[~in_blink, 3] > 0).all()
    assert np.isnan(table[in_blink, 1:]).all()


def test_what_a_power_cut_leaves_in_the_eye_file_is_left_out(smoke):
    before = smoke.exported()
    with smoke.one("eye-*.samples").open("ab") as file:
        file.write(bytes(4097))
    export(smoke.root)
    assert smoke.exported() == before


@pytest.mark.parametrize("remedy", ["import", "rename"])
@pytest.mark.parametrize("exported_before", [True, False])
@pytest.mark.parametrize("how", ["emptied", "cut", "zeroed", "changed"])
def test_a_damaged_eye_file_is_named_and_costs_no_export(
    smoke, pavctl, tmp_path, how, exported_before, remedy
):
    before, samples = smoke.exported(), read_samples(path := smoke.one("eye-*.samples"))
    start, rest = path.read_bytes()[:50_014], path.read_bytes()[50_014:]
    ends = {"cut": b"", "zeroed": bytes(len(rest)), "changed": bytes([rest[0] ^ 1]) + rest[1:]}
    path.write_bytes(start + ends[how] if how in ends else b"")
    if not exported_before:
        (smoke.root / ".pavctl/sub-01.stamp").unlink()
    result = pavctl("export", smoke.root)
    assert (result.code, f"{path} is damaged" in result.err) == (2, True)
    assert smoke.exported() == before
    if remedy == "import":
        asc = write_asc(tmp_path / "a.asc", samples, edf_name(smoke))
        assert pavctl("eye", "import", asc, "--out", smoke.root).code == 0
        assert np.isfinite(smoke.numbers(f"{PHYSIO}.tsv.gz")[:, 3]).mean() > 0.8
    else:
        path.rename(path.with_suffix(".damaged.samples"))
        assert pavctl("export", smoke.root).code == 0


def test_after_a_power_cut_only_the_last_seconds_may_be_missing(smoke, pavctl):
    smoke.rewrite(lambda event: [event] * (event["kind"] != "tracker.stop"))
    content = (path := smoke.one("eye-*.samples")).read_bytes()
    for lost_s, code in ((15, 2), (3, 0)):
        (smoke.root / ".pavctl/sub-01.stamp").unlink(missing_ok=True)
        path.write_bytes(content[: -lost_s * 500 * 20])
        assert pavctl("export", smoke.root).code == code


def test_a_lost_tracker_leaves_rows_to_the_end_of_the_run(troubled):
    table = troubled.numbers("*sequential_run-2_recording-eye1_physio.tsv.gz")
    assert table[-1, 0] == pytest.approx(16, abs=0.02)
    assert np.isnan(table[table[:, 0] > 13.1, 3]).all()


def test_on_a_mirrored_screen_gaze_is_where_the_cue_was_seen(empty):
    empty.simulate("--set", "rig.screen.mirror=true")
    table = empty.numbers(f"{PHYSIO}.tsv.gz")
    assert empty.sidecar("*_events.json")["StimulusPresentation"]["ScreenMirrored"] is True
    cues = [row for row in empty.rows("*_events.tsv") if row["trial_type"] in ("csd", "csp")]
    assert {row["location"] for row in cues} - {"0", "4"}
    for cue in cues:
        looking = np.abs(table[:, 0] - float(cue["onset"]) - 0.7) < 0.25
        right_px = 0.32 * 720 * np.sin(np.pi / 4 * int(cue["location"]))
        assert np.nanmedian(table[looking, 1]) == pytest.approx(640 + right_px, abs=5)


@pytest.mark.parametrize("marked", [True, False])
def test_import_fills_what_the_link_dropped(smoke, pavctl, tmp_path, marked):
    before = smoke.numbers(f"{PHYSIO}.tsv.gz")
    samples = keep_samples(smoke, slice(3000))
    dropped_ms = float(samples["tracker_ms"][3000])
    smoke.rewrite(lambda event: [event] * (event.get("tracker_ms", 0) < dropped_ms))
    asc = write_asc(tmp_path / "renamed.asc", samples, marked and edf_name(smoke))
    result = pavctl("eye", "import", asc, "--out", smoke.root, "--json")
    assert result.code == 0, result.err
    assert json.loads(result.out) == {
        "subject": "01", "session": None, "phase": "run 1", "eyes": ["right"],
        "samples_added": len(samples) - 3000, "samples_lacking": 0,
    }  # fmt: skip
    after = smoke.numbers(f"{PHYSIO}.tsv.gz")
    np.testing.assert_allclose(after[:, 0], before[:, 0], atol=0.002)
    np.testing.assert_allclose(after[:, 1:], before[:, 1:], atol=0.11)
    [fixation] = (row for row in smoke.cells(f"{PHYSIO}events.tsv.gz") if row[2] == "fixation")
    assert [float(fixation[0]), float(fixation[1])] == pytest.approx([after[4000, 0], 0.2], 1e-3)
    assert "filled in from renamed.asc" in smoke.report().text

    exported = smoke.exported()
    assert "added 0 samples" in pavctl("eye", "import", asc, "--out", smoke.root).out
    assert smoke.one("original.asc").read_bytes() == asc.read_bytes()
    asc.unlink()
    export(smoke.root)
    assert smoke.exported() == exported


def test_import_of_both_eyes_is_valid(smoke, pavctl, tmp_path):
    samples = keep_samples(smoke, slice(0))
    asc = write_asc(tmp_path / "a.asc", samples, edf_name(smoke), eyes=("LEFT", "RIGHT"))
    assert pavctl("eye", "import", asc, "--out", smoke.root).code == 0
    eyes = [smoke.sidecar(f"*eye{number}_physio.json")["RecordedEye"] for number in (1, 2)]
    assert eyes == ["right", "left"]
    assert smoke.validate() == []


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({"name": "POTHER01.EDF"}, [], "recorded as POTHER01.EDF"),
        ({"name": "", "shift_ms": 7000}, [], "no PAVCTL message"),
        ({"shift_ms": 3_600_000}, [], "from another time"),
        ({"shift_ms": 7000}, [], "differ from those"),
        ({"rate_hz": 1000}, [], "1000 Hz"),
        ({"eyes": ("LEFT",)}, [], "lacks the right eye"),
        ({}, ["--run", 2], "not from run 2"),
        ({}, ["--subject", "02"], "no visit of '02'"),
    ],
)
def test_a_file_from_another_run_is_refused(smoke, pavctl, tmp_path, changes, options, cause):
    changes = {"name": edf_name(smoke)} | changes
    samples, before = read_samples(smoke.one("eye-*.samples")).copy(), smoke.exported()
    samples["tracker_ms"] += changes.pop("shift_ms", 0)
    asc = write_asc(tmp_path / "other.asc", samples, **changes)
    result = pavctl("eye", "import", asc, "--out", smoke.root, *options)
    assert result.code == 2 and cause in result.err
    assert smoke.exported() == before and not list(smoke.root.rglob("imported"))
