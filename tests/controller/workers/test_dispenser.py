"""One port's dispenser, with the real gate and driver on emulated pumps, and no other worker."""

import itertools

import pytest

from controller.bus.messages.doses import Acknowledged, Connected, Done, Intent, Request, Sent
from controller.workers.dispenser import Dispenser
from devices.cable import Cable
from devices.clock import NEVER, sleep
from devices.gate.doses import Correction, Dose, Gate
from devices.pumps.chain import Chain
from devices.pumps.ledger import LiquidNamed, Loaded, Primed
from devices.pumps.line import Limits, Line
from devices.pumps.motor import Motor
from devices.pumps.pump import Load
from devices.pumps.state import RigState
from devices.virtual_clock import VirtualClock

LINES = {
    name: Line(
        pump="new-era", port="p", address=address, liquid=name, syringe="BD 60 ml", tubing_ml=1.5
    )
    for address, name in enumerate(("juice", "tea"))
}
WIRE_S = 0.006  # a run command's way to the pump


class Worker:
    """Stands in for the pump worker and its bus. A dose is 0.2 ml, which takes 0.6 s."""

    def __init__(self):
        self.clock, self.node, self.corrections = VirtualClock(), self, {}
        self.gate = Gate(Limits(spacing_s=0), LINES, self.corrections, RigState(), 0, 0, "A")
        for name in LINES:
            for change in (Loaded(50), Primed(), LiquidNamed(name)):
                self.gate.change_line(name, change)
        self.gate.set_mouthpiece(True)
        self.cable = Cable(self.clock, "p")
        self.pumps = {name: line.emulator(Motor()) for name, line in LINES.items()}
        self.motor = self.pumps["juice"].motor
        self.chain = Chain(self.clock, self.cable.device, list(self.pumps.values()))
        self.events, self.warnings, self.stops, self.totals = [], [], [], []
        self.disk_s, self.silent_since, self._names = 0.004, NEVER, itertools.count()
        self.dispenser = Dispenser(self, LINES, self._open)
        self.clock.spawn(self.chain.serve, "pumps")

    def _open(self, name, framing):
        assert (name, framing) == ("p", LINES["juice"].framing)
        return self.cable.plug()

    def emit(self, event, t=None):
        event.t = self.clock.now() if t is None else t
        self.events.append(event)

    def warn(self, text):
        self.warnings.append(text)

    def store(self, intent):
        self.emit(intent)
        safe_at = self.clock.now() + self.disk_s
        self.at(safe_at, self.dispenser.news.notify)
        return lambda: self.clock.now() >= safe_at

    def heard_at(self, source):
        return {"engine": min(self.clock.now(), self.silent_since)}[source]

    def changed(self):
        self.totals.append(self.gate.total_ml)

    def alarm(self, line, problem):
        assert line in LINES and problem.endswith(".")
        if line not in self.gate.state.alarms:
            self.dispenser.want_stop()
        self.gate.alarm(line, problem)

    def stopped(self, line, problem):
        self.stops.append((line, problem))

    def at(self, t, act):
        self.clock.spawn(lambda: (self.clock.sleep_until(t), act()), "later")

    def ask(self, in_s=0.3, line="juice", volume_ml=0.2, rate_ml_min=20):
        """Returns when the dose is due."""
        due = None if in_s is None else self.clock.now() + in_s
        dose = Dose(str(next(self._names)), line, volume_ml, rate_ml_min, "practice")
        self.dispenser.queue(Request(dose, due, 2, 7, source="engine"))
        return due

    def done(self, count=1):
        give_up = self.clock.now() + 15
        while len(self.of(Done)) < count and self.clock.now() < give_up:
            sleep(self.clock, 0.1)
        done = self.of(Done)[count - 1]
        assert done.id == str(count - 1) and done.line in LINES
        return done

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def alarms(self):
        return self.gate.state.alarms


@pytest.fixture
def idle():
    worker = Worker()
    yield worker
    worker.clock.end()


@pytest.fixture
def rig(idle):
    assert idle.dispenser.connect({}) == []
    idle.clock.spawn(idle.dispenser.work, "port")
    return idle


def test_a_dose_is_stored_sent_on_time_and_accounted_for(rig):
    rig.corrections["juice"] = Correction(0.8, 0, lag_s=0.15)
    due = rig.ask(0.6) - 0.15
    assert not rig.dispenser.busy
    sleep(rig.clock, 0.7)
    assert rig.dispenser.busy
    done, (stroke,) = rig.done(), rig.motor.strokes
    assert (done.outcome, done.counter_ml, done.reason) == ("completed", 0.25, None)
    assert stroke.travel_ml == pytest.approx(0.25) and 0 < stroke.start - due < WIRE_S
    assert stroke.end - stroke.start == pytest.approx(0.6) and done.t - stroke.end < 0.15
    intent, sent, acknowledged, _ = rig.events[2:]
    assert intent == Intent(intent.dose, due, 0.25, 25, 0.25, 0.15, 2, 7, t=intent.t)
    assert intent.dose.id == "0" and sent == Sent("0", "juice", due, t=due)
    assert acknowledged == Acknowledged("0", t=acknowledged.t)
    assert rig.totals == [0.25] and not (rig.dispenser.busy or rig.warnings or rig.alarms)


def test_doses_in_a_row_each_start_on_time_and_keep_the_other_pump_alive(rig):
    dues = [rig.ask(in_s) for in_s in (0.3, 1.5, 9)]
    assert [rig.done(n).outcome for n in (1, 2, 3)] == ["completed"] * 3
    for due, stroke, sent in zip(dues, rig.motor.strokes, rig.of(Sent), strict=True):
        assert 0 < stroke.start - due < WIRE_S and sent.t == pytest.approx(due, abs=1e-6)
    rig.ask(None, volume_ml=2, rate_ml_min=15)
    assert rig.done(4).outcome == "completed"
    sleep(rig.clock, 7)
    assert not rig.alarms


@pytest.mark.parametrize(("takes_s", "lead_s"), [(0.0003, 0.0003), (0.003, 0.0004)])
def test_it_learns_to_wake_early_by_what_the_last_check_takes_and_no_more(rig, takes_s, lead_s):
    rig.heard_at = lambda source: sleep(rig.clock, takes_s) or rig.clock.now()
    dues = [rig.ask(0.5 * number, volume_ml=0.02) for number in (1, 2, 3)]
    rig.done(3)
    late_s = [stroke.start - due for stroke, due in zip(rig.motor.strokes, dues, strict=True)]
    leads_s = [0, lead_s / 4, lead_s * 7 / 16]
    assert [late_s[0] - each for each in late_s] == pytest.approx(leads_s, abs=1e-6)
    assert [sent.t for sent in rig.of(Sent)] == pytest.approx(
        [due + takes_s for due in dues], abs=1e-6
    )


def test_the_last_wait_is_a_precise_one(rig):
    sleep_until, precise_until = rig.clock.sleep_until, []

    def overheard(deadline, *, precise=False):
        precise_until.extend([deadline] * precise)
        sleep_until(deadline)

    rig.clock.sleep_until, due = overheard, rig.ask()
    rig.done()
    assert precise_until == [due]


def test_a_dose_that_is_asked_for_during_a_poll_is_not_overlooked(rig):
    def ask_once(reply):
        rig.chain.tamper = None
        rig.ask(0.5)
        return reply

    rig.chain.tamper = ask_once
    rig.dispenser._polled_at = dict.fromkeys(LINES, 0.0)  # both are polled in one go
    assert rig.done().outcome == "completed"


def test_no_poll_holds_up_a_run_command(rig):
    """A silent neighbour's retries would take the port for longer than a dose may be late."""
    due = rig.ask(1.3)
    rig.at(due - 0.85, lambda: setattr(rig.chain, "pumps", [rig.pumps["juice"]]))
    rig.done()
    assert rig.motor.strokes[0].start - due < WIRE_S


@pytest.mark.parametrize(
    ("in_s", "disk_s", "flows"),
    [(0.6, 0.3, True), (0.6, 0.7, False), (None, 2.9, True), (None, 3.1, False), (0.3, 99, False)],
)
def test_no_dose_starts_before_its_intent_is_on_the_disk(rig, in_s, disk_s, flows):
    rig.disk_s = disk_s
    rig.ask(in_s)
    done, (intent,) = rig.done(), rig.of(Intent)
    if flows:
        assert rig.motor.strokes[0].start >= intent.t + disk_s
    else:
        assert (done.outcome, done.reason) == ("dropped", "Its intent was not on the disk in time.")
        assert rig.totals == [0] and not rig.motor.starts and not rig.alarms


def test_a_late_or_orphaned_dose_is_dropped_and_refunded(rig):
    rig.ask(0)
    assert rig.done().outcome == "dropped"
    rig.silent_since = rig.ask(1) - 0.6
    assert "not confirmed in time" in rig.done(2).reason
    assert rig.totals == [0, 0] and not rig.motor.starts and not rig.alarms


@pytest.mark.parametrize(("before_s", "disk_s"), [(0.7, 0), (0.01, 0), (0.7, 99)])
def test_stop_before_a_dose_drops_it_at_once(rig, before_s, disk_s):
    rig.disk_s = disk_s
    rig.at(stop_at := rig.ask(1) - before_s, rig.dispenser.want_stop)
    done = rig.done()
    assert (done.outcome, done.reason) == ("dropped", "The pumps were stopped.")
    assert done.t - stop_at < 0.03 and not rig.motor.starts
    sleep(rig.clock, 0.2)
    assert rig.stops == [("juice", None), ("tea", None)]


def test_stop_goes_to_the_moving_pump_first_and_the_dose_is_partial(rig):
    rig.at(stop_at := rig.ask(line="tea") + 0.15, rig.dispenser.want_stop)
    done, (stroke,) = rig.done(), rig.pumps["tea"].motor.strokes
    assert stroke.end - stop_at < WIRE_S and rig.stops == [("tea", None), ("juice", None)]
    assert (done.outcome, done.reason) == ("partial", "The pumps were stopped.")
    assert done.counter_ml == pytest.approx(stroke.travel_ml, abs=0.001)
    assert rig.totals == [0.2] and not rig.alarms


def test_stop_while_idle_is_carried_out_at_once_and_once(rig):
    sleep(rig.clock, 0.2)
    rig.dispenser.want_stop()
    sleep(rig.clock, 0.2)
    assert rig.stops == [("juice", None), ("tea", None)]
    sleep(rig.clock, 2)
    assert len(rig.stops) == 2


def test_a_stall_is_an_alarm_and_its_pump_gives_no_more_until_it_is_set_up(rig):
    rig.motor.stall_after = 0.3
    rig.ask(volume_ml=0.5)
    done = rig.done()
    assert (done.outcome, done.counter_ml) == ("partial", 0.15) and "stalled" in done.reason
    assert "stalled" in rig.alarms["juice"] and done.t - rig.motor.strokes[0].end < 0.5
    rig.gate.state.alarms.clear()
    rig.gate.state.lines["juice"].end_priming(LINES["juice"])
    rig.ask()
    assert "not set up" in rig.done(2).reason and rig.motor.starts == 1


def test_a_power_cut_in_mid_dose_leaves_it_unknown(rig):
    rig.at(rig.ask() + 0.3, lambda: rig.pumps["juice"].power_cycle(rig.clock.now()))
    done = rig.done()
    assert (done.outcome, done.counter_ml) == ("unknown", None) and "power" in done.reason
    assert rig.totals == [0.2] and "juice" in rig.alarms


def test_a_lost_reply_is_not_resent_and_the_counter_decides(rig):
    def lose_one(reply):
        rig.chain.tamper = None
        return b""

    rig.at(rig.ask(volume_ml=0.02) - 0.001, lambda: setattr(rig.chain, "tamper", lose_one))
    assert rig.done().outcome == "completed" and rig.motor.starts == 1
    assert rig.of(Sent) and not rig.of(Acknowledged) and "never sent twice" in rig.warnings[0]


def strays(rig, volume_share=1.0, rate_share=1.0):
    """The motor of juice does not do what it was set to."""
    run = rig.motor.run
    rig.motor.run = lambda now, rate, ml: run(now, rate * rate_share, ml * volume_share)


@pytest.mark.parametrize(
    ("volume_ml", "share", "outcome", "total_ml"),
    [
        (0.4, 1.0075, "completed", 0.4),
        (0.05, 0.98, "completed", 0.05),
        (0.05, 0.96, "partial", 0.05),
        (0.4, 0.985, "partial", 0.4),
        (0.4, 1.015, "unknown", 0.406),
    ],
)
def test_a_counter_that_disagrees_is_an_alarm(rig, volume_ml, share, outcome, total_ml):
    strays(rig, share)
    rig.ask(volume_ml=volume_ml)
    done = rig.done()
    assert (done.outcome, done.counter_ml) == (outcome, pytest.approx(volume_ml * share))
    assert rig.totals == [pytest.approx(total_ml)]
    assert rig.alarms == ({} if outcome == "completed" else {"juice": done.reason})


@pytest.mark.parametrize(("rate_share", "outcome"), [(0.6, "completed"), (0.1, "partial")])
def test_a_pump_that_runs_on_past_its_time_is_stopped(rig, rate_share, outcome):
    strays(rig, rate_share=rate_share)
    due = rig.ask()
    assert rig.done().outcome == outcome and rig.motor.strokes[0].end - due < 1.2
    assert ("ran on" in rig.alarms.get("juice", "")) == (outcome == "partial")


def test_a_pump_that_is_started_from_its_keypad_is_stopped(rig):
    sleep(rig.clock, 1.5)
    rig.ask(0)  # dropped, but it leaves the pump loaded
    rig.done()
    rig.pumps["juice"]._firmware.program.begin(0, rig.clock.now())
    rig.motor.ends_at = NEVER
    sleep(rig.clock, 1.2)
    assert "keypad" in rig.alarms["juice"] and not rig.motor.running


def test_a_pump_that_cannot_be_loaded_is_an_alarm_and_the_dose_is_dropped(rig):
    rig.ask(rate_ml_min=55)
    done = rig.done()
    assert done.outcome == "dropped" and rig.alarms == {"juice": done.reason}
    assert rig.totals == [0] and not rig.motor.starts


def test_a_silent_pump_is_an_alarm_and_not_confirmed_stopped(rig):
    rig.chain.pumps = [rig.pumps["juice"]]
    sleep(rig.clock, 4)
    assert list(rig.alarms) == ["tea"] and rig.stops[0] == ("juice", None)
    assert rig.stops[1][0] == "tea" and rig.stops[1][1].endswith(".")


def test_stop_does_not_wait_for_a_silent_pumps_retries(rig):
    rig.at(stop_at := rig.ask(volume_ml=1) + 0.8, rig.dispenser.want_stop)
    rig.at(stop_at - 0.5, lambda: setattr(rig.chain, "pumps", [rig.pumps["juice"]]))
    rig.done()
    assert rig.motor.strokes[0].end - stop_at < 0.3


def test_stop_opens_a_lost_port_afresh(rig):
    rig.cable.unplug()
    sleep(rig.clock, 1.5)
    assert rig.alarms and all(problem for _, problem in rig.stops)
    rig.cable.mend()
    rig.dispenser.want_stop()
    sleep(rig.clock, 0.5)
    assert rig.stops[-2:] == [("juice", None), ("tea", None)]


def test_a_port_that_hangs_is_an_alarm_for_each_line_and_is_closed(rig):
    rig.cable.hung = True
    sleep(rig.clock, 1.1)
    for _ in range(4):
        assert not rig.alarms
        rig.dispenser.look_for_hang()
    assert [alarm[:12] for alarm in rig.alarms.values()] == ["Port p hangs"] * 2
    rig.cable.hung = False
    sleep(rig.clock, 0.5)
    assert rig.stops[-2:] == [("juice", None), ("tea", None)]


def test_connecting_tries_each_dose_dry_and_names_the_line_that_cannot(idle):
    (problem,) = idle.dispenser.connect({"juice": [Load(1, 20), Load(1, 55)], "tea": [Load(1, 9)]})
    assert problem.device == "line juice" and problem.cause and problem.remedy
    (connected,) = idle.of(Connected)
    assert connected.line == "tea" and "1000" in connected.model and connected.cautions == []
    assert [bool(pump.watchdog_s) for pump in idle.pumps.values()] == [False, True]
    assert not idle.motor.starts


def test_shutting_down_goes_on_past_a_silent_pump(idle):
    idle.dispenser.connect({})
    idle.chain.pumps = [idle.pumps["tea"]]
    idle.dispenser.shut_down()
    assert not idle.pumps["tea"].watchdog_s


def test_shutting_down_stops_and_frees_each_pump(rig):
    rig.ask(0)
    rig.done()
    rig.pumps["juice"]._firmware.program.begin(0, rig.clock.now())
    rig.dispenser.do(rig.dispenser.shut_down)
    sleep(rig.clock, 0.3)
    assert not rig.motor.running and not any(pump.watchdog_s for pump in rig.pumps.values())
