import os

import pytest

from controller.preflight import timing_checks
from controller.runtime.priority import bus_priority, raise_priority
from devices.display.screen import Screen

FRAME_S = 1 / 60


@pytest.mark.parametrize(
    ("check", "status"),
    [
        (timing_checks.judge_clock([1e-7, 0, 2e-7]), "pass"),
        (timing_checks.judge_clock([0, 0, 0.0156]), "fail"),
        (timing_checks.judge_clock([1e-7, -1e-3]), "fail"),
        (timing_checks.judge_wake_ups([2e-5] * 300, "normal"), "pass"),
        (timing_checks.judge_wake_ups([2e-5] * 290 + [0.004] * 10, "normal"), "warn"),
        (timing_checks.judge_wake_ups([2e-5] * 299 + [0.06], "normal"), "fail"),
        (timing_checks.judge_disk([0.002] * 50), "pass"),
        (timing_checks.judge_disk([0.002, 0.2]), "warn"),
        (timing_checks.judge_disk([0.002, 0.9]), "fail"),
        (timing_checks.judge_frames(Screen(), [FRAME_S] * 300), "pass"),
        (timing_checks.judge_frames(Screen(), [FRAME_S] * 299 + [2 * FRAME_S]), "warn"),
        (timing_checks.judge_frames(Screen(), [2 * FRAME_S] * 300), "fail"),
        (timing_checks.judge_frames(Screen(), [0.002] * 300), "fail"),
    ],
)
def test_measurements_are_graded_and_a_problem_has_a_fix(check, status):
    assert (check.status, bool(check.fix)) == (status, status != "pass")
    assert timing_checks.verdict([timing_checks.judge_disk([0.001]), check]).status == status


def test_a_disk_that_takes_no_writes_makes_the_computer_unfit(tmp_path):
    checks = {
        c.device: c for c in timing_checks.timing_checks(Screen(mock=True), tmp_path / "missing")
    }
    assert "300 waits" in checks["timing: wake-up"].message
    assert "missing cannot be written" in checks["timing: disk"].message
    assert checks["timing: verdict"].message == "This computer is not fit to scan."


@pytest.mark.skipif(not hasattr(os, "sched_setscheduler"), reason="Linux only")
def test_priority_falls_back_where_it_is_not_allowed(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "sched_setscheduler", refuse)
    monkeypatch.setattr(os, "setpriority", refuse)
    with bus_priority("pumps"):
        assert raise_priority("pumps") == "normal"


@pytest.mark.skipif(not hasattr(os, "sched_setscheduler"), reason="Linux only")
@pytest.mark.parametrize("worker", ["pumps", "engine", "journal"])
def test_the_thread_that_starts_the_bus_gets_its_own_priority_back(worker):
    before = os.sched_getscheduler(0)
    with bus_priority(worker):
        pass
    assert os.sched_getscheduler(0) == before


@pytest.mark.skipif(not hasattr(os, "sched_setscheduler"), reason="Linux only")
@pytest.mark.parametrize("worker", ["session", "engine"])
def test_on_one_core_the_bus_goes_before_an_engine_that_spins(monkeypatch, worker):
    asked = []
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0})
    monkeypatch.setattr(os, "sched_setscheduler", lambda *args: asked.append(args[2]))
    with bus_priority(worker):
        raise_priority("engine")
    assert asked[0].sched_priority > asked[1].sched_priority
