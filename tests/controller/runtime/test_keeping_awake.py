"""A launch in real time holds wakepy's lock. Wakepy's own test methods stand in for a desktop."""

import pytest
import wakepy

from controller.rehearsal.simulation import prepare_simulation
from controller.runtime.processes import ProcessHost
from controller.visit.checks.readiness import readiness
from controller.visit.open_visit import OpenVisit


@pytest.mark.parametrize("allowed", [True, False])
def test_the_computer_is_kept_awake_while_a_visit_is_open(tmp_path, monkeypatch, allowed):
    if not allowed:
        monkeypatch.setenv("WAKEPY_FORCE_FAILURE", "1")
    visit = prepare_simulation("smoke", "01", tmp_path, 0, ["rig.tracker.kind=none"])
    before = wakepy.modecount()
    with OpenVisit(visit, ProcessHost()) as opened:
        assert wakepy.modecount() == before + 1
        assert any("awake" in check.message for check in readiness(opened)) is not allowed
    assert wakepy.modecount() == before
