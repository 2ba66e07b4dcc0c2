"""What bars the next phase, on a visit whose state is set by hand. No worker is started."""

from dataclasses import replace

import pytest

from controller.bus.messages.findings import Overruled
from controller.bus.messages.screen import ScreenMeasured
from controller.preflight.findings import barring
from controller.runtime.host import VirtualHost
from controller.runtime.supervisor import Health
from controller.visit.checks.readiness import readiness
from controller.visit.state import VisitState
from devices.errors import Problem
from devices.pumps.ledger import Ledger, Weighed
from testbed.campaign.setups import Setup


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """Four doses of 0.75 ml, and a limit of 4 ml."""
    return Setup(limits={"total_ml": 4}, tracker=True).visit(tmp_path_factory.mktemp("ready"))


@pytest.fixture
def visit(prepared):
    """Ready for its run."""
    visit = VisitState(replace(prepared, history=type(prepared.history)()), host := VirtualHost())
    visit.supervisor.health = {name: Health(name, 0, ready=True) for name in visit.launch.workers}
    state, person = visit.gate.state, visit.launch.person
    for name, line in visit.launch.rig.lines.items():
        state.lines[name] = Ledger(
            20, 20, liquid=name, last_mouth=person, loaded_at=visit.time_of_day()
        )
        state.lines[name].end_priming(line)
        state.lines[name].confirm_tip(line)
        visit.pump_models[name], visit.pump_cautions[name] = "NE-1000", []
    state.mouthpiece_in, state.mouthpiece_of, visit.mouthpiece_seen = True, person, True
    yield visit
    host.close()


def bars(visit, phase=None):
    return [(check.device, check.step) for check in barring(readiness(visit, phase))]


def about(visit, device):
    return [(c.status, c.step, c.worker) for c in readiness(visit) if c.device == device]


def test_nothing_bars_a_ready_visit_and_each_device_is_listed(visit):
    assert bars(visit) == []
    assert not any(check.step == "locate_mouthpiece" for check in readiness(visit))
    for device in ("scanner", "buttons", "line juice"):
        assert about(visit, device)[0] == ("pass", None, None)
    assert ("warn", "calibrate_tracker", None) in about(visit, "tracker")
    assert "NE-1000 is set up." in [check.message for check in readiness(visit)]


@pytest.mark.parametrize(
    ("worker", "devices"),
    [
        ("pumps", ["line juice", "line neutral"]),
        ("inputs", ["scanner", "buttons"]),
        ("engine", ["screen"]),
        ("journal", ["rig"]),
    ],
)
def test_a_vital_worker_bars_while_it_starts_and_once_it_has_failed(visit, worker, devices):
    health = visit.supervisor.health[worker]
    health.ready = False
    assert bars(visit) == [(device, "wait") for device in devices]
    assert about(visit, devices[0])[0] == ("warn", "wait", worker)
    health.problem = "It died."
    assert bars(visit) == [(device, "retry") for device in devices]
    assert about(visit, devices[0])[0] == ("fail", "retry", worker)
    assert barring(readiness(visit))[0].message == "It died."
    health.problems = [Problem("line tea", "No reply.", "Switch it on.")]
    assert bars(visit) == [("line tea", "retry")]


def test_a_finished_visit_has_a_list_too_and_a_pumps_cautions_are_on_it(visit):
    visit.ahead = list
    visit.pump_cautions["juice"] = [("It detects no stall.", "Watch the tube.")]
    assert bars(visit) == []
    assert ("line juice", "warn", "Line juice: It detects no stall. Watch the tube.") in [
        (check.device, check.status, str(check)) for check in readiness(visit)
    ]


def test_a_lost_tracker_does_not_bar_a_simulated_run(visit):
    visit.supervisor.health["tracker"].problem = "It died."
    assert bars(visit) == [] and about(visit, "tracker")[0] == ("warn", "retry", "tracker")


def test_a_full_disk_bars(visit):
    visit.disk_trouble = "The disk is full."
    assert bars(visit) == [("rig", "free_disk")]


def test_the_visits_limit_bars_only_a_phase_that_would_pass_it(visit):
    visit.gate.total_ml = 1
    assert bars(visit) == []
    visit.gate.total_ml = 1.01
    assert bars(visit) == [("protocol", "fewer_doses")]
    assert "by 0.01 ml" in barring(readiness(visit))[0].message
    visit.gate.total_ml = 5
    assert bars(visit, replace(visit.ahead()[0], doses=[], outputs={})) == []


def test_a_scan_that_is_still_running_bars(visit):
    quiet_s = visit.quiet_s(visit.ahead()[0])
    visit.last_pulse_at = visit.clock.now() - quiet_s + 0.01
    assert bars(visit) == [("scanner", "wait")]
    visit.last_pulse_at -= 0.02
    assert bars(visit) == []


def test_lines_and_the_mouthpiece_bar_only_a_phase_with_liquid(visit):
    dry, state = replace(visit.ahead()[0], doses=[]), visit.gate.state
    state.lines["juice"].primed = False
    assert bars(visit) == [("rig", "mouthpiece_out"), ("line juice", "prime")]
    assert bars(visit, dry) == []
    state.lines["juice"].primed, state.mouthpiece_in = True, False
    assert bars(visit) == [("rig", "mouthpiece_in")] and bars(visit, dry) == []
    state.mouthpiece_in, state.alarms = True, {"juice": "It stalled."}
    assert bars(visit, dry) == [("rig", "mouthpiece_out"), ("line juice", "reset")]


def test_after_a_restart_the_mouthpiece_is_asked_about(visit):
    visit.mouthpiece_seen = False
    assert ("warn", "locate_mouthpiece", None) in about(visit, "rig")


def test_an_overruling_lifts_its_own_finding_alone(visit):
    for ledger in visit.gate.state.lines.values():
        ledger.weighed = Weighed(False, -30)
    key = barring(readiness(visit))[0].key
    visit.history.add(Overruled(key, "line juice", "", "Misread."))
    assert bars(visit) == [("line neutral", "weigh")]
    assert [check.overruled for check in readiness(visit) if check.key == key] == ["Misread."]


def test_a_real_screen_bars_until_it_is_measured_and_right(visit):
    rig = visit.launch.rig
    screen = rig.screen.model_copy(update={"mock": False})
    visit.static_checks()
    visit.launch = replace(visit.launch, rig=rig.model_copy(update={"screen": screen}))
    assert bars(visit) == [("screen", "wait")]
    for width_px, expected in ((screen.width_px, []), (640, [("screen", "mend_screen")])):
        found = ScreenMeasured(1, width_px, screen.height_px, screen.refresh_hz, source="engine")
        visit._follow(found)
        assert bars(visit) == expected
    assert ("fail", "mend_screen", "engine") in about(visit, "screen")
