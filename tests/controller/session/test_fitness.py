import os

import pytest

from controller.session import fitness
from controller.runtime.priority import raise_priority
from devices.display.screen import Screen

FRAME_S = 1 / 60


@pytest.mark.parametrize(
    ("check", "status"),
    [
        (fitness.judge_clock([1e-7, 0, 2e-7]), "pass"),
        (fitness.judge_clock([0, 0, 0.0156]), "fail"),
        (fitness.judge_clock([1e-7, -1e-3]), "fail"),
        (fitness.judge_wake_ups([2e-5] * 300, "normal"), "pass"),
        (fitness.judge_wake_ups([2e-5] * 290 + [0.004] * 10, "normal"), "warn"),
        (fitness.judge_wake_ups([2e-5] * 299 + [0.06], "normal"), "fail"),
        (fitness.judge_disk([0.002] * 50), "pass"),
        (fitness.judge_disk([0.002, 0.2]), "warn"),
        (fitness.judge_disk([0.002, 0.9]), "fail"),
        (fitness.judge_frames(Screen(), [FRAME_S] * 300), "pass"),
        (fitness.judge_frames(Screen(), [FRAME_S] * 299 + [2 * FRAME_S]), "warn"),
        (fitness.judge_frames(Screen(), [2 * FRAME_S] * 300), "fail"),
        (fitness.judge_frames(Screen(), [0.002] * 300), "fail"),
    ],
)
def test_measurements_are_graded_and_a_problem_has_a_fix(check, status):
    assert (check.status, bool(check.fix)) == (status, status != "pass")
    assert fitness.verdict([fitness.judge_disk([0.001]), check]).status == status


def test_a_disk_that_takes_no_writes_makes_the_computer_unfit(tmp_path):
    checks = {c.device: c for c in fitness.timing_checks(Screen(mock=True), tmp_path / "missing")}
    assert "300 waits" in checks["timing: wake-up"].message
    assert "missing cannot be written" in checks["timing: disk"].message
    assert checks["timing: verdict"].message == "This computer is not fit to scan."


@pytest.mark.skipif(not hasattr(os, "sched_setscheduler"), reason="Linux only")
def test_priority_falls_back_where_it_is_not_allowed(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "sched_setscheduler", refuse)
    monkeypatch.setattr(os, "setpriority", refuse)
    assert raise_priority("pumps") == "normal"
