"""A trigger port's owner, judged by the edges on an emulated box's lines."""

import itertools
import random
from dataclasses import replace
from types import SimpleNamespace

import pytest

from controller.bus.messages.markers import Marked, TriggerPortState
from controller.workers.trigger_port import Marker, TriggerPort
from devices.cable import Cable
from devices.clock import sleep
from devices.ports import Framing
from devices.triggers.emulators import XID_MODELS, ByteBoxEmulator, XidOutputEmulator
from devices.triggers.settings import PortPlan
from devices.virtual_clock import VirtualClock

SHOCK = 7
MODELS = ["triggerbox", "mmbt-s", "c-pod"]


class Bench:
    def __init__(self, model, reserved=1 << SHOCK):
        self.clock = clock = VirtualClock()
        self.cable, kind = Cable(clock, "box", 115200), "xid" if model in XID_MODELS else "byte"
        emulator = XidOutputEmulator if kind == "xid" else ByteBoxEmulator
        self.box = emulator(clock, self.cable.device, model)
        clock.spawn(self.box.serve, "box")
        self.plan = PortPlan(kind, "box", Framing(115200), True, reserved, 0.01, ("markers",))
        if model == "triggerbox":  # the MMBT-S is left unnamed, as the worst that a box can be
            self.plan = replace(self.plan, model=model)
        self.events, self.warnings, self.starts = [], [], 0

    def start(self):
        def emit(event, t=None):
            event.t = t or self.clock.now()
            self.events.append(event)

        def spawn(task, name):
            self.clock.spawn(task, name, group)

        self.starts += 1
        self.group = group = f"pumps {self.starts}"
        node = SimpleNamespace(emit=emit, warn=self.warnings.append)
        worker = SimpleNamespace(node=node, clock=self.clock, spawn=spawn)
        self.port = TriggerPort(worker, self.plan, lambda *_: self.cable.plug())
        spawn(self.port.work, "trigger")
        self.port.await_open(self.clock.now() + 10)
        self.wait(0.01)
        return self

    def mark(self, code):
        self.port.mark(Marker(code, "cue", self.clock.now()))

    def wait(self, duration_s):
        sleep(self.clock, duration_s)

    def slow_down(self, which):
        """Have one of the coming writes, counted from 0, take 12 ms."""
        end, writes = self.cable.device.other, itertools.count()
        write = end.write

        def write_slowly(data):
            if next(writes) == which:
                self.wait(0.012)
            write(data)

        end.write = write_slowly

    @property
    def marked(self):
        return [event for event in self.events if isinstance(event, Marked)]

    @property
    def codes(self):
        """What a recorder on the lines below the stimulator's reads."""
        levels = [0] + [lines & 127 for _, lines in self.box.levels]
        return [new for old, new in itertools.pairwise(levels) if new and new != old]

    def width_s(self, bit):
        rise, fall = (edge.t for edge in self.box.edges if edge.bit == bit)
        return fall - rise


@pytest.fixture
def bench():
    made = []
    yield lambda *args, **kwargs: made.append(Bench(*args, **kwargs)) or made[-1]
    for one in made:
        one.clock.end()


@pytest.mark.parametrize("model", MODELS)
def test_opening_closing_and_restarting_raise_no_edge(bench, model):
    bench = bench(model).start()
    assert bench.port.ready
    bench.port.close()
    bench.start().clock.freeze(bench.group)
    bench.start().cable.unplug()
    bench.wait(3)
    assert not bench.port.ready
    bench.cable.mend()
    bench.port.reopen()
    bench.wait(3)
    assert bench.port.ready and bench.box.edges == []


@pytest.mark.parametrize("model", MODELS)
def test_markers_that_overlap_go_out_in_turn_and_say_so(bench, model):
    bench = bench(model).start()
    for code in (3, 3, 4):
        bench.mark(code)
    bench.wait(1)
    assert [lines for _, lines in bench.box.levels] == [3, 0, 3, 0, 4, 0]
    assert [(one.held_up, round(one.t - one.onset, 3)) for one in bench.marked] == [
        (False, 0), (True, 0.02), (True, 0.04),
    ]  # fmt: skip


def test_a_flood_of_markers_is_accounted_for(bench):
    bench = bench("triggerbox").start()
    for code in range(1, 101):
        bench.mark(code)
    bench.wait(3)
    assert sorted(one.code for one in bench.marked) == list(range(1, 101))
    assert bench.codes == [one.code for one in bench.marked if not one.lost]
    assert 45 < len(bench.codes) < 55


@pytest.mark.parametrize("code", [128, 129, 255, 256, 384, -1])
def test_no_code_sets_a_stimulators_line(bench, code):
    bench = bench("triggerbox").start()
    bench.mark(code)
    bench.wait(1)
    assert bench.box.edges == [] and bench.marked[0].lost
    with pytest.raises(ValueError, match="not a stimulator's"):
        bench.port.pulse(0, 0.005)


@pytest.mark.parametrize("model", ["triggerbox", "c-pod"])
def test_a_pulse_and_a_marker_each_keep_their_width(bench, model):
    bench = bench(model).start()
    bench.mark(1)
    bench.wait(0.002)
    pulse = bench.port.pulse(SHOCK, 0.003)
    bench.wait(1)
    assert pulse.written == "yes"
    assert bench.box.rises(SHOCK) == [pytest.approx(pulse.t, abs=0.001)]
    assert bench.width_s(SHOCK) == pytest.approx(0.003, abs=0.001)
    assert bench.width_s(0) == pytest.approx(0.01, abs=0.001)


@pytest.mark.parametrize("model", MODELS)
def test_each_written_pulse_is_one_edge_whatever_else_happens(bench, model):
    bench, rng, written, codes = bench(model).start(), random.Random(model), 0, []
    for _ in range(600):
        bench.wait(rng.choice([0.001, 0.004, 0.009, 0.03, 0.1]))
        if (chance := rng.random()) < 0.4:
            codes.append(rng.randrange(1, 128))
            bench.mark(codes[-1])
        elif chance < 0.9:
            written += bench.port.pulse(SHOCK, rng.choice([0.002, 0.01, 0.05])).written == "yes"
        else:
            bench.clock.freeze(bench.group, bench.clock.now() + 0.02)
    bench.wait(1)
    assert len(bench.box.rises(SHOCK)) == written > 150
    assert [one.code for one in bench.marked if not one.lost] == codes
    assert bench.box.lines == 0
    if model != "c-pod":
        assert bench.codes == codes


def test_a_pulses_own_marker_shares_its_byte(bench):
    bench = bench("c-pod").start()
    pulse = bench.port.pulse(SHOCK, 0.005, lambda t: Marker(9, "shock", t))
    bench.wait(1)
    assert [lines for _, lines in bench.box.levels] == [137, 9, 0]
    assert [(one.onset, one.held_up) for one in bench.marked] == [(pulse.t, False)]


def test_a_cedrus_box_ends_a_pulse_without_the_computer(bench):
    bench = bench("c-pod").start()
    bench.port.pulse(SHOCK, 0.05)
    bench.clock.freeze(bench.group)
    bench.wait(1)
    assert bench.width_s(SHOCK) == pytest.approx(0.05)


def test_half_a_command_from_a_dead_program_raises_nothing(bench):
    bench = bench("c-pod")
    bench.cable.plug().write(b"mh")
    assert bench.start().port.ready and bench.box.edges == []


def test_a_pulse_says_whether_it_was_written(bench):
    bench = bench("triggerbox").start()
    assert bench.port.pulse(SHOCK, 0.005, wanted=lambda: False).written == "no"
    bench.cable.unplug()
    assert [bench.port.pulse(SHOCK, 0.005).written for _ in range(2)] == ["unknown", "no"]
    bench.cable.mend()
    bench.wait(10)
    assert not bench.port.ready and bench.box.edges == []  # it waits for the operator
    (alert,) = bench.warnings
    assert alert.index("electrodes off") < alert.index("Check its cable")


@pytest.mark.parametrize("fault", ["unplugged", "hung"])
def test_a_marker_box_that_fails_is_reported_and_taken_up_again(bench, fault):
    bench = bench("triggerbox", reserved=0).start()
    if fault == "hung":
        bench.cable.hung = True
    else:
        bench.cable.unplug()
    for code in range(1, 6):
        bench.mark(code)
        bench.wait(0.5)
        bench.port.look_for_hang()
    bench.cable.mend()
    bench.wait(6)
    bench.mark(6)
    bench.wait(1)
    assert sorted(one.code for one in bench.marked if one.lost) == [1, 2, 3, 4, 5]
    assert bench.codes == [6] and len(bench.warnings) == 1
    assert not [one for one in bench.events if isinstance(one, TriggerPortState)][-1].problem


@pytest.mark.parametrize("model", ["triggerbox", "c-pod"])
@pytest.mark.parametrize("slow", [0, 1], ids=["code", "rest"])
def test_a_slow_write_shortens_neither_a_marker_nor_the_rest_after_it(bench, model, slow):
    bench = bench(model).start()
    bench.slow_down(slow)
    bench.mark(3)
    bench.mark(3)
    bench.wait(1)
    times, lines = zip(*bench.box.levels, strict=True)
    assert lines == (3, 0, 3, 0)
    assert min(later - t for t, later in itertools.pairwise(times)) > 0.009


def test_no_pulse_waits_inside_a_box_where_stop_cannot_reach_it(bench):
    bench, pulses = bench("mmbt-s").start(), []
    for code in range(1, 101):
        bench.mark(code)
        pulses.append(bench.port.pulse(SHOCK, 0.001))
        bench.wait(0.002)
    bench.wait(3)
    assert {pulse.written for pulse in pulses} == {"yes"}
    assert bench.box.rises(SHOCK) == pytest.approx([pulse.t for pulse in pulses], abs=0.001)


@pytest.mark.parametrize("model", ["triggerbox", "c-pod"])
@pytest.mark.parametrize("slow", [0, 1], ids=["rise", "fall"])
def test_a_slow_write_shortens_neither_a_pulse_nor_the_rest_after_it(bench, model, slow):
    bench = bench(model).start()
    bench.slow_down(slow)
    first = bench.port.pulse(SHOCK, 0.005)
    bench.clock.sleep_until(first.t + 0.01)
    assert bench.port.pulse(SHOCK, 0.005).written == "yes"
    bench.wait(1)
    high, low, again = (b.t - a.t for a, b in itertools.pairwise(bench.box.edges))
    assert min(high, again) > 0.004 and low > 0.0009


def test_stop_ends_a_pulse_that_is_still_being_written(bench):
    bench = bench("triggerbox").start()
    bench.slow_down(0)
    bench.clock.spawn(lambda: (bench.wait(0.005), bench.port.end_pulse()), "stop")
    bench.port.pulse(SHOCK, 0.5)
    bench.wait(1)
    assert bench.width_s(SHOCK) < 0.005


@pytest.mark.parametrize("model", ["stimtracker", "c-pod-egi", "c-pod-analog"])
def test_a_box_that_does_not_follow_pavctl_alone_takes_no_stimulator(bench, model):
    bench = bench(model).start()
    assert bench.port.pulse(SHOCK, 0.005).written == "no"
    assert "stimulator" in bench.port.problem.cause and bench.box.edges == []
