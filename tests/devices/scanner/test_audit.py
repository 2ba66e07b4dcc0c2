import json
import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from devices.scanner.audit import audit


def scan(volumes=150, tr_s=2.0, start=0.0, lost=(), jitter_s=0.0003):
    rng = random.Random(2)
    times = {n: start + (n - 1) * tr_s + rng.gauss(0, jitter_s) for n in range(1, volumes + 1)}
    return [t for n, t in times.items() if n not in lost]


@pytest.mark.parametrize("start", [0, -40, 1234.5, 1_798_192_491.103])
@pytest.mark.parametrize("drift_ppm", [0, 100, -250])
def test_a_whole_scan_from_any_origin(start, drift_ppm):
    found = audit(scan(tr_s=2 * (1 + drift_ppm / 1e6), start=start), 2, 150)
    assert (found.received, found.missed, found.extra, found.problems) == (150, [], 0, [])
    assert found.time_zero_certain is True
    assert found.drift_ppm == pytest.approx(drift_ppm, abs=1)
    assert found.tr_measured == pytest.approx(2 * (1 + drift_ppm / 1e6), abs=2e-6)


@pytest.mark.parametrize(
    ("lost", "missed", "certain"),
    [
        ([75], [75], True),
        ([2], [2], True),
        ([2, 3, 4, 149], [2, 3, 4, 149], True),
        (list(range(40, 110)), list(range(40, 110)), True),
        ([1], [], False),
        ([150], [], False),
        ([1, 76], [75], False),
    ],
)
def test_lost_pulses(lost, missed, certain):
    found = audit(scan(lost=lost), 2, 150)
    assert (found.received, found.missed, found.extra) == (150 - len(lost), missed, 0)
    assert found.time_zero_certain is certain
    assert found.problems


@pytest.mark.parametrize("after_s", [0, 0.003, 0.05, 0.4, 1.0, 1.9])
@pytest.mark.parametrize("which", [slice(0, 1), slice(75, 76), slice(149, 150), slice(0, None, 3)])
def test_doubled_pulses_count_once(after_s, which):
    doubles = [t + after_s for t in scan()[which]]
    found = audit(sorted(scan() + doubles), 2, 150)
    assert (found.received, found.missed, found.extra) == (150, [], len(doubles))
    assert found.time_zero_certain is True
    assert found.drift_ppm == pytest.approx(0, abs=1)


@pytest.mark.parametrize("after_s", [0.003, 0.05, 0.3])
def test_every_pulse_doubled(after_s):
    found = audit(sorted(scan() + scan(start=after_s)), 2, 150)
    assert (found.received, found.extra, round(found.tr_measured, 4)) == (150, 150, 2)


@pytest.mark.parametrize("before", [[-0.7], [-2.4], [-31.1], [-3.7], scan(12, 0.5, -60.2)])
def test_strays_before_the_scan_do_not_become_its_first_volume(before):
    found = audit(before + scan(), 2, 150)
    assert found.time_zero_certain is True
    assert (found.received, found.missed, found.extra) == (150, [], len(before))


@pytest.mark.parametrize(("slices", "apart_s"), [(30, 2 / 30), (36, 0.05), (2, 1)])
def test_a_pulse_per_slice(slices, apart_s):
    found = audit([t + n * apart_s for t in scan() for n in range(slices)], 2, 150)
    assert (found.received, found.extra) == (150, 150 * (slices - 1))
    assert found.tr_measured == pytest.approx(apart_s, abs=1e-4)
    assert "per slice" in found.problems[0] and "pulses_per_volume" in found.problems[0]


@pytest.mark.parametrize("real_s", [0.6, 1, 1.5, 1.98, 2.005, 2.1, 2.5, 3, 4])
@pytest.mark.parametrize("lost", [[], [70]])
def test_another_tr_is_measured_and_not_called_drift(real_s, lost):
    found = audit(scan(tr_s=real_s, lost=lost), 2, 150)
    assert found.tr_measured == pytest.approx(real_s, abs=1e-5)
    assert (found.missed, found.extra, found.drift_ppm) == (lost, 0, None)
    assert f"every {real_s:g} s" in found.problems[0]


def test_more_volumes_than_were_set():
    found = audit(scan(153), 2, 150)
    assert (found.received, found.extra, found.time_zero_certain) == (150, 3, False)
    assert audit(scan(153), 2, 150, skip=3).problems == []


def test_stamps_from_a_drawing_loop_are_good_enough():
    frames = [-(-t * 60 // 1) / 60 for t in scan(tr_s=0.6 * 1.00005, start=0.004)]
    assert audit(frames, 0.6, 150).problems == []


@settings(max_examples=60)
@given(
    tr_s=st.sampled_from([0.4, 0.6, 2, 3]),
    lost=st.sets(st.integers(2, 59), max_size=12),
    strays=st.lists(
        st.tuples(st.integers(0, 59), st.floats(0.35, 0.8)), max_size=5, unique_by=lambda s: s[0]
    ),
)
@example(tr_s=0.4, lost={2, 59}, strays=[(0, 0.5), (7, 0.5), (9, 0.5)])
@example(tr_s=0.4, lost=set(), strays=[(28, 0.6875), (29, 0.75)])
def test_any_mix_of_lost_and_stray_pulses(tr_s, lost, strays):
    times = scan(60, tr_s, lost=lost) + [(n + part) * tr_s for n, part in strays]
    found = audit(sorted(times), tr_s, 60)
    assert (found.missed, found.extra, found.time_zero_certain) == (sorted(lost), len(strays), True)


@settings(max_examples=100)
@given(st.lists(st.floats(0, 1e4), max_size=12))
def test_every_pulse_is_received_or_extra(times):
    found = audit(sorted(times), 2, 10)
    assert found.received + found.extra == len(times)


def polled(times, seed, gaps_s=(0.5, 5)):
    """As stamped by a program that looks at its keys after each trial."""
    rng, look, stamps = random.Random(seed), times[0], []
    for t in times:
        while look < t:
            look += rng.uniform(*gaps_s)
        stamps.append(max(look, stamps[-1] + 0.0002) if stamps else look)
    return stamps


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    ("gaps_s", "real_s"), [((0.5, 5), 2.0001), ((0.2, 1.5), 2.0001), ((6, 25), 2)]
)  # with drift, a gap before the last two of very long bunches cannot be ruled out
def test_stamps_that_came_late_are_all_counted(seed, gaps_s, real_s):
    found = audit(polled(scan(tr_s=real_s), seed, gaps_s), 2, 150)
    assert (found.received, found.missed, found.extra) == (150, [], 0)
    assert (found.time_zero_certain, found.drift_ppm) == (True, None)
    (note,) = found.notes
    assert not found.problems
    assert "stamped late" in note and ("bunches" in note) == (gaps_s[1] > 2)


@pytest.mark.parametrize("seed", range(10))
def test_a_pulse_lost_among_late_stamps_is_placed_within_its_bunch(seed):
    found = audit(polled(scan(lost=[70]), seed), 2, 150)
    assert (found.received, found.extra, found.time_zero_certain) == (149, 0, True)
    assert found.missed == [pytest.approx(70, abs=3)]


@pytest.mark.parametrize("jitter_s", [0.0002, 0.004])
def test_a_bounce_never_fills_in_for_a_lost_pulse(jitter_s):
    rng = random.Random(5)
    for _ in range(100):
        lost = sorted(rng.sample(range(2, 40), rng.randint(1, 3)))
        times = scan(40, start=100, lost=lost, jitter_s=jitter_s)
        bounces = [t + rng.uniform(0.0005, 0.007) for t in rng.sample(times, rng.randint(1, 2))]
        found = audit(sorted(times + bounces), 2, 40)
        assert (found.missed, found.extra, found.notes) == (lost, len(bounces), [])


def test_one_freeze_of_the_computer_loses_no_pulse():
    found = audit([max(t, 47.1) if t > 41 else t for t in scan()], 2, 150)
    assert (found.received, found.extra, found.tr_measured) == (150, 0, pytest.approx(2, abs=1e-4))


@pytest.mark.parametrize("seed", range(10))
def test_a_busy_computers_stamps_are_not_called_lost(seed):
    rng = random.Random(seed)
    found = audit([t + rng.expovariate(1 / 0.02) for t in scan(tr_s=0.6)], 0.6, 150)
    assert (found.received, found.missed, found.extra) == (150, [], 0)


@pytest.mark.parametrize("real_s", [1.5, 1.9, 2.1, 3])
def test_late_stamps_at_another_tr_never_pass_for_a_whole_scan(real_s):
    found = audit(polled(scan(tr_s=real_s), 0), 2, 150)
    assert found.missed or found.extra or "TR should be" in found.problems[0]


def psychopy_log(key):
    rows = ["0.2113 \tWARNING \tMonitor not found.\n  A second line, 5"]
    for n in range(10):
        rows += [f"{8 + 2 * n:.4f} \tDATA \tKeypress: {key}", f"{9 + 2 * n}.1 \tDATA \tKeypress: 2"]
    return "\n".join(rows)


def presentation_log(kind):
    rows = ["Scenario - taste", "", "Trial\tEvent Type\tCode\tTime\tTTime\tUncertainty", ""]
    for n in range(10):
        rows += [f"{n}\t{kind}\t30\t{71234 + 20000 * n}\t0\t1", f"{n}\tResponse\t1\t{n}\t0\t1"]
    return "\r\n".join([*rows, "", "Event Type\tCode\tType\tTime", "Pulse\t30\tother\t5"])


@pytest.mark.parametrize(
    ("log", "options"),
    [
        (psychopy_log("5"), []),
        (psychopy_log("num_5"), []),
        (psychopy_log("equal"), ["--key", "equal"]),
        (presentation_log("Pulse"), []),
        (presentation_log("Response"), ["--key", 30]),
    ],
    ids=["psychopy", "keypad", "another key", "presentation", "pulses as responses"],
)
def test_the_command_reads_logs_as_they_are(pavctl, tmp_path, log, options):
    (file := tmp_path / "run.log").write_bytes(log.encode())
    result = pavctl("scanner", "audit", file, "--tr", 2, "--volumes", 10, "--json", *options)
    found = json.loads(result.out)
    assert (result.code, found["received"], found["tr_measured"]) == (0, 10, 2)


def audit_file(pavctl, tmp_path, times, *options):
    (file := tmp_path / "pulses.txt").write_text("\n".join(f"{t:.4f}" for t in times))
    return pavctl("scanner", "audit", file, "--tr", 2, "--volumes", 150, *options)


def test_late_stamps_of_a_whole_scan_are_a_note_and_no_failure(pavctl, tmp_path):
    result = audit_file(pavctl, tmp_path, polled(scan(), 0))
    assert result.code == 0 and "in bunches" in result.out


def test_the_command_takes_several_pulses_per_volume(pavctl, tmp_path):
    def run(times, *options):
        return audit_file(pavctl, tmp_path, times, "--pulses-per-volume", 30, *options)

    times = [t + n * 0.06 for t in scan(152) for n in range(30)]
    result = run(times, "--skip", 60, "--json")
    assert (result.code, json.loads(result.out)["received"]) == (0, 150)
    assert "multiple of 30" in run(times, "--skip", 2).err
    assert "milliseconds" in run([1000 * t for t in times]).err
    garbled = run([*times[:4500], *(9e10 + t for t in times[:60])], "--json")
    assert json.loads(garbled.out)["extra"] == 60


LINES = [f"{t:.3f}" for t in scan(10, start=12.345, lost=[4], jitter_s=0)]


@pytest.mark.parametrize(
    "saved",
    [
        "\n".join(LINES).encode(),
        "\r\n".join(["Run 1, März", "", "time (s)", *LINES, "", ""]).encode("cp1252"),
        "\r\n".join(["sep=;", *(f"{line.replace('.', ',')};" for line in LINES)]).encode("utf-16"),
        "\n".join(["# pulses", *(f' "{line} s" ' for line in LINES)]).encode("utf-8-sig"),
    ],
)
def test_the_command_reads_files_as_labs_save_them(pavctl, tmp_path, saved):
    (file := tmp_path / "pulses.txt").write_bytes(saved)
    result = pavctl("scanner", "audit", file, "--tr", 2, "--volumes", 10, "--json")
    found = json.loads(result.out)
    assert len(found.pop("problems")) == result.code == 1
    assert found == {
        "received": 9, "missed": [4], "extra": 0,
        "tr_measured": 2, "drift_ppm": 0, "time_zero_certain": True, "notes": [],
    }  # fmt: skip


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no times"),
        ("nan\n2\n4", "line 1"),
        ("0\n2\nlost\n6", "line 3"),
        ("0\n2\n4\n0\n2", "line 4: 0 is earlier"),
        ("1\t0.0\n2\t2.0", "2 columns"),
        ("time,note\n0.0,ok\n2.0,ok", "line 2 has 2 columns"),
        ("time\n#VALUE!\n2.0\n4.0", "line 2"),
        ("about 10.0\n12.0\n14.0", "a title or the first pulse"),
        ("0\n2000\n4000", "milliseconds"),
        ("0\n20000\n40000", "10,000"),
        ("0\n2000000\n4000000", "microseconds"),
        ("1.0 \tEXP \tCreated window", "no pulses or keys"),
        ("1.0 \tDATA \tKeypress: t\n3.0 \tDATA \tKeypress: t", "t (2 times)"),
        ("Trial\tEvent Type\tCode\tTime\n1\tResponse\t7\t500", "--key"),
        ("Trial\tEvent Type\tCode\tTime\n1\tPulse\t7", "line 2"),
        ("0\n1e300", "too large"),
    ],
)
def test_the_command_refuses_what_it_would_misread(pavctl, tmp_path, text, cause):
    (file := tmp_path / "pulses.txt").write_text(text)
    result = pavctl("scanner", "audit", file, "--tr", 2, "--volumes", 10)
    assert (result.code, result.out) == (2, "")
    assert cause in result.err
