"""What goes wrong with liquid on a scan day, through the whole controller."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from controller.bus.messages.base import ENGINE, INPUTS, JOURNAL, PUMPS, TRACKER
from controller.bus.messages.doses import GateOrder, Lease, Request
from controller.bus.messages.eye import TrackerFault
from controller.bus.messages.stop import without_secret
from controller.export.dataset import export
from devices.clock import NEVER, RealClock, sleep
from devices.display.headless import HeadlessDisplay
from devices.gate.doses import Dose
from devices.outlets import open_outlet
from devices.ports import Framing, SerialPort
from devices.pumps.families import FAMILIES
from labfiles.errors import BadInput, Refused
from testbed.campaign.setups import Setup

every_family = pytest.mark.parametrize("family", FAMILIES)


@pytest.mark.parametrize("volume_ml", [0, -1, 0.0004, float("nan"), float("inf")])
def test_a_volume_that_is_no_dose_is_refused_and_moves_nothing(lab, volume_ml):
    def script(session):
        with pytest.raises(Refused):
            session.dose("juice", volume_ml, 20, "practice")
        assert session.supervisor.working(PUMPS) and not session.gate.state.alarms

    lab.play(script)
    assert lab.tasted() == []


def test_a_rate_beyond_the_pump_is_refused_before_the_visit(tmp_path):
    with pytest.raises(BadInput, match=r"0\.75 ml takes at least 1\.59 s"):
        Setup(protocol={"rate_ml_min": 50}).visit(tmp_path / "data")
    assert not (tmp_path / "data").exists()


@every_family
def test_killed_just_after_the_run_command_the_pump_ends_that_dose(make_lab, family):
    lab = make_lab(family)
    lab.play(lambda s: (s.begin(), lab.until_moving(), lab.crash(power_cut=True), s.await_end()))
    assert lab.tasted() == [0.75]
    assert lab.outcomes() == ["unknown"]
    assert lab.history().total_ml == 0.75


@pytest.mark.parametrize("frozen_s", [3, 20, NEVER])
def test_a_frozen_engines_doses_are_dropped_and_never_sent_late(lab, frozen_s):
    def script(session):
        session.begin()
        lab.until_moving()
        sleep(lab.clock, 4.5)  # the next dose is queued
        lab.clock.freeze(session.host.groups[ENGINE], lab.clock.now() + frozen_s)
        session.await_end()

    lab.play(script)
    assert lab.outcomes()[:2] == ["completed", "dropped"]
    assert len(lab.tasted()) == lab.outcomes().count("completed")


@pytest.mark.parametrize("hangs", [False, True])
@pytest.mark.parametrize("worker", [ENGINE, JOURNAL, INPUTS, PUMPS])
def test_dosing_stops_without_a_vital_process_and_goes_on_after_a_retry(lab, worker, hangs):
    def script(session):
        session.begin()
        lab.until_moving()
        sleep(lab.clock, 3)
        (session.host.freeze if hangs else session.host.kill)(worker)
        sleep(lab.clock, 20)
        assert session.state == "STOPPED" and lab.tasted() == [0.75]
        assert [stop.confirmed for stop in session.stops.values()] == [True, True]
        lab.finish(session)

    lab.play(script)
    assert f"The {worker} process {'hung' if hangs else 'died'}" in lab.alerts()
    assert lab.history().finished == 1 and len(lab.tasted()) >= 3


@pytest.mark.parametrize("hangs", [False, True])
def test_the_run_goes_on_without_the_tracker(make_lab, hangs):
    lab = make_lab(tracker=True)

    def script(session):
        session.begin()
        lab.until_moving()
        (session.host.freeze if hangs else session.host.kill)(TRACKER)
        session.await_end()

    lab.play(script)
    assert lab.outcomes() == ["completed"] * 4
    assert "no eye data until it is retried" in lab.alerts()


@every_family
def test_a_lost_reply_is_settled_by_the_counter_or_counts_in_full(make_lab, family):
    lab = make_lab(family, protocol={"volume_ml": 0.05})  # over before a resend would come

    def script(session):
        lab.injector.strike("pump-reply-lost")
        session.begin()
        lab.hardware.chains[lab.cable(lab.until_moving(2)).name].tamper = lambda reply: b""
        session.await_end()

    lab.play(script)
    assert lab.tasted() == [0.05, 0.05]
    assert lab.outcomes()[:2] == ["completed", "unknown"]
    assert lab.history().total_ml == pytest.approx(0.1)


@every_family
def test_a_stall_is_latched_until_the_mouthpiece_is_out_and_the_line_primed(make_lab, family):
    lab = make_lab(family)
    lab.play(lambda s: (lab.injector.strike("pump-stall"), s.begin(), s.await_end()))

    def after_a_restart(session):
        (line,) = session.gate.state.alarms
        for attempt in (
            session.begin,
            session.reset,
            lambda: session.dose(line, 1, 20, "practice"),
        ):
            with pytest.raises(Refused, match="Take the mouthpiece out"):
                attempt()
        session.set_mouthpiece(False)
        lab.note("reset")
        session.reset()
        session.set_mouthpiece(True)
        with pytest.raises(Refused, match="not primed"):
            session.dose(line, 1, 20, "practice")
        lab.finish(session)

    lab.play(after_a_restart, ready=False)
    assert lab.tasted() == [0.3, 0.75, 0.75, 0.75]
    assert lab.outcomes() == ["partial", "completed", "completed", "completed"]


@every_family
def test_after_stop_part_way_the_next_dose_is_whole(make_lab, family):
    lab = make_lab(family)

    def script(session):
        session.begin()
        lab.until_moving()
        sleep(lab.clock, 0.6)
        assert [stop.confirmed for stop in session.stop("test").values()] == [True, True]
        session.await_end()
        with pytest.raises(Refused, match="STOP is latched"):
            session.begin()
        lab.finish(session)

    lab.play(script)
    assert 0.25 <= lab.tasted()[0] < 0.35 and lab.tasted()[1:] == [0.75] * 3
    assert lab.outcomes()[0] == "partial"


def test_a_port_that_hangs_holds_up_no_other_pumps_stop(make_lab):
    lab = make_lab("new-era-basic", chained=False)

    def script(session):
        session.begin()
        moving = lab.until_moving()
        (idle,) = {"juice", "neutral"} - {moving}
        lab.cable(idle).hung = True
        stops = session.stop("test")
        assert stops[moving].confirmed and not stops[idle].confirmed
        assert (
            f"Pump {idle} is NOT confirmed stopped: cut its power" in session.history.alerts[0].text
        )

    lab.play(script)
    assert lab.tasted()[0] < 0.02


def test_a_port_that_hangs_is_noticed_without_stop_and_serves_again_once_replugged(lab):
    def script(session):
        session.begin()
        lab.cable("juice").hung = True
        assert session.await_end(15)
        assert "hangs" in session.history.attempts[0].end.problem
        lab.cable("juice").mend()
        lab.finish(session)

    lab.play(script)
    assert "cut its power" in lab.alerts()
    assert lab.history().finished == 1


def test_stop_does_not_wait_for_the_retries_of_a_silent_neighbour(make_lab):
    lab = make_lab(protocol={"rate_ml_min": 10})

    def script(session):
        session.begin()
        moving = lab.hardware.pumps[lab.until_moving()]
        chain = lab.hardware.chains["mock:pumps"]
        chain.pumps, heard, exchange = [moving], [], moving.exchange

        def overhear(data, now):
            reply = exchange(data, now)
            heard.extend([now] if data and not reply else [])
            return reply

        moving.exchange = overhear
        while not heard:  # the first try at polling the neighbour
            sleep(lab.clock, 0.01)
        session.stop("test")
        assert moving.motor.strokes[-1].end - heard[0] < 0.3

    lab.play(script)


@pytest.mark.parametrize("trouble", ["window hangs", "window raises", "tracker hangs"])
def test_the_pumps_are_stopped_before_anything_else_is_closed(make_lab, monkeypatch, trouble):
    lab, closed_at = make_lab(tracker="tracker" in trouble), []

    def close(display):
        if trouble == "window raises":
            raise Refused("The window is gone.")
        sleep(lab.clock, 1000 if trouble == "window hangs" else 0)

    def script(session):
        monkeypatch.setattr(HeadlessDisplay, "close", close)
        session.begin()
        lab.until_moving()
        session.supervisor.node.send(TRACKER, TrackerFault("close_hang"))
        closed_at.append(lab.clock.now())

    lab.play(script)
    assert lab.strokes()[-1][1].end - closed_at[0] < 0.05
    assert lab.clock.now() - closed_at[0] < 40
    assert lab.history().attempts[0].end.problem


def test_bench_work_is_refused_while_the_mouthpiece_is_in_also_after_a_crash(lab):
    def bench_work(session):
        for work in (
            lambda: session.dose("juice", 1, 20, "bench"),
            lambda: session.dose("juice", 1, 20, "bench", calibrated=False),
            lambda: session.refill("juice", 50),
        ):
            with pytest.raises(Refused, match="mouthpiece is in"):
                work()

    lab.play(lambda session: (lab.crash(power_cut=True), sleep(lab.clock, 1)))
    lab.play(bench_work, ready=False)
    assert lab.tasted() == []


def test_a_manual_dose_meets_every_limit_after_calibration(make_lab):
    lab = make_lab(
        gain=0.9, protocol={"volume_ml": 0.2, "rate_ml_min": 20},
        limits={"dose_ml": 1, "rate_ml_min": 24, "total_ml": 1.5},
    )  # fmt: skip

    def script(session):
        def refused(volume_ml, rate_ml_min, why):
            with pytest.raises(Refused, match=why):
                session.dose("juice", volume_ml, rate_ml_min, "practice")

        refused(0.95, 20, r"after calibration.*limits\.dose_ml")
        refused(0.5, 23, r"after calibration.*limits\.rate_ml_min")
        session.dose("juice", 0.72, 20, "practice")
        refused(0.2, 20, r"limits\.spacing_s")
        sleep(lab.clock, 3)
        refused(0.72, 20, r"limits\.total_ml")
        with pytest.raises(Refused, match=r"limits\.total_ml"):
            session.begin()

    lab.play(script)
    assert lab.tasted()[-1] == 0.72 and lab.history().total_ml == pytest.approx(0.8)


def test_arming_is_refused_with_the_millilitres_missing(lab):
    def script(session):
        session.set_mouthpiece(False)
        session.refill("juice", 1.1)
        session.set_primed("juice", True)
        session.set_mouthpiece(True)
        with pytest.raises(Refused, match=r"Line juice is 0\.40 ml short"):
            session.begin()
        assert not session.gate.armed

    lab.play(script)


def test_swapped_usb_adapters_still_lead_to_their_own_pumps(monkeypatch):
    clock = RealClock()
    with closing(open_outlet(clock)) as first, closing(open_outlet(clock)) as second:
        for juice, neutral in ((first, second), (second, first)):
            adapters = [
                SimpleNamespace(device=neutral.name, serial_number="B2"),
                SimpleNamespace(device=juice.name, serial_number="A1"),
            ]
            monkeypatch.setattr("serial.tools.list_ports.comports", adapters.copy)
            with closing(SerialPort(clock, "usb:A1", Framing(19200))) as port:
                port.write(b"?")
                assert juice.read(clock.now() + 10) == b"?" and neutral.read(0) == b""


def test_no_output_claims_that_liquid_was_received(lab):
    lab.play(lab.finish)
    texts = [p.read_text() for p in export(lab.out) if p.suffix in (".tsv", ".json", ".html")]
    assert any("completed" in text for text in texts)
    assert not any("participant received" in text.lower() for text in texts)


def test_nothing_but_stop_is_heard_without_the_secret(lab):
    def script(session):
        send = session.host.wiring.outbox(session.supervisor.health[PUMPS].address)
        request = Request(
            Dose("a", "juice", 1, 20, "practice"), t=lab.clock.now(), source="session"
        )
        for message in (request, Lease(), GateOrder(1, "mouthpiece_out"), GateOrder(2, "arm")):
            send(without_secret(message))
        for junk in (b"", b"\xff" * 40, without_secret(request)[32:]):
            send(junk)
        sleep(lab.clock, 5)
        assert session.gate.state.mouthpiece_in and not session.gate.armed
        assert lab.tasted() == []
        send(session.supervisor.secret + without_secret(request)[32:].replace(b'"t":1', b'"t":2'))
        sleep(lab.clock, 5)
        assert lab.tasted() == [1]

    lab.play(script)
