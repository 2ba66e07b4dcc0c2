"""The guided flow on the real gate and driver, with a technician who types what the pump gave."""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from calibration import records
from calibration.density import ml_per_g
from calibration.draft import Series
from calibration.guided import Guide, volumes_around
from calibration.records import Setup, Tolerance
from controller.delivery.bench_rig import simulated_bench, with_hidden_error
from controller.delivery.lines import GatedLine
from devices.balance.dialects import DIALECTS, BalanceError
from devices.balance.driver import Balance
from devices.balance.emulator import BalanceEmulator
from devices.cable import Cable
from labfiles.errors import Refused

NOW = datetime(2026, 3, 1, 9, tzinfo=UTC)
SETUP = Setup(
    line="juice", pump="new-era", diameter_mm=26.59, liquid="juice",
    dose_ml=0.75, rate_ml_min=25, density_g_ml=1.05,
)  # fmt: skip
SERIES = Series(setup=SETUP, volumes_ml=(0.5, 1.0), doses_each=3)


class Technician:
    """`script` has the answers, or things to do, for questions that hold a given text."""

    unattended = False

    def __init__(self, motor, script):
        self.motor, self.script, self.heard = motor, script, ""

    def say(self, text):
        self.heard += text + "\n"

    def ask(self, question):
        self.say(question)
        for text, answers in self.script.items():
            if text in question and answers:
                answer = answers.pop(0)
                if (answer := answer(self) if callable(answer) else answer) is not None:
                    return answer
        return self.grams() if "Mass in g" in question else ""

    def grams(self, strokes=1):
        liquid_ml = sum(stroke.liquid_ml for stroke in self.motor.strokes[-strokes:])
        return f"{liquid_ml / ml_per_g(1.05):.4f}".replace(".", ",")


@pytest.fixture
def bench(tmp_path):
    place = with_hidden_error(simulated_bench(tmp_path), "juice")

    @contextmanager
    def work(script=None, scale=lambda running: None, now=NOW):
        with place.start() as running:
            person = Technician(running.host.room.hardware.pumps["juice"].motor, script or {})
            person.running = running
            line = GatedLine(running, "juice")
            yield Guide(place.folder, line, person, scale(running), now, Tolerance()), person

    return work


def calibrate(bench, script=None, **options):
    with bench(script, **options) as (guide, person):
        return guide.calibrate(SERIES), person


def assert_true_to_the_pump(made):
    assert made.passed
    assert (made.slope, made.intercept_ml) == pytest.approx((0.94, 0.02), abs=3e-4)


def leave(_):
    raise Refused("Ended.")


def test_a_slipped_decimal_mark_is_queried_and_typed_again(bench):
    made, person = calibrate(bench, {"Dose 2 ": ["51", "", "abc"], "to type it again": ["k"]})
    assert "51 g is implausible" in person.heard
    assert_true_to_the_pump(made)
    assert len(made.weighings) == 9


def test_a_weighing_can_be_redone_at_once_later_or_in_the_review(bench):
    script = {"Dose 1 ": ["r"], "Dose 2 ": ["0.55"], "Dose 3 ": ["0.48"], "Dose 4 ": ["r 2"]}
    made, person = calibrate(bench, script | {"number to redo": ["3", "", "1"]})
    assert_true_to_the_pump(made)
    assert [(w.dose, w.mass_g) for w in made.weighings if w.discarded] == [(2, 0.55), (3, 0.48)]
    assert "Only doses 7 to 9" in person.heard


def test_a_forgotten_tare_is_recognised(bench):
    script = {"Dose 2 ": [lambda p: p.grams(2)], "Dose 3 ": [lambda p: p.grams(3)], "rise": ["y"]}
    made, person = calibrate(bench, script)
    assert_true_to_the_pump(made)
    assert person.heard.count("Not tared?") == 1


@pytest.mark.parametrize("dose", [2, 7, 9])
def test_an_interruption_loses_no_weighing(bench, dose):
    with pytest.raises(Refused):
        calibrate(bench, {f"Dose {dose} ": [leave]})
    made, person = calibrate(bench)
    assert person.heard.count("Mass in g") == 10 - dose
    assert_true_to_the_pump(made)
    assert [w.dose for w in made.weighings] == list(range(1, 10))


def test_another_days_weights_are_set_aside_and_not_deleted(bench, tmp_path):
    with pytest.raises(Refused):
        calibrate(bench, {"Dose 3 ": [leave]})
    _, person = calibrate(bench, now=NOW + timedelta(days=1))
    assert person.heard.count("Mass in g") == 9
    (kept,) = tmp_path.rglob("abandoned-*.json")
    assert kept.read_text().count("mass_g") == 2


def test_the_verdict_rests_on_fresh_doses(bench):
    def spring_a_leak(person):
        person.motor.gain = 0.9

    with bench({"number to redo": [spring_a_leak]}) as (guide, _):
        made = guide.calibrate(SERIES)
    assert (made.passed, made.slope) == (False, pytest.approx(0.94, abs=3e-4))
    assert "too small" in made.reasons[0]
    assert records.current(guide.folder, "juice") is None


def test_scatter_fails_even_when_the_mean_is_right(bench):
    made, _ = calibrate(bench, {"Dose 7 ": ["0.74"], "Dose 8 ": ["0.834"]})
    assert abs(made.bias_percent) < 0.1
    assert [reason.split()[1] for reason in made.reasons] == ["scattered"]


def test_the_wrong_syringe_is_not_scaled_away(bench):
    with bench({"k to keep": ["k"] * 6}) as (guide, person):
        person.motor.gain = 0.66  # a 30 ml syringe taken for a 60 ml one
        made = guide.calibrate(SERIES)
    assert not made.passed
    assert "diameter" in made.reasons[0]
    assert len(made.weighings) == 6


def test_a_syringe_that_runs_out_is_refilled_and_primed_on_the_way(bench):
    made, person = calibrate(bench, {"in the syringe": ["5", "20"]})
    assert_true_to_the_pump(made)
    assert person.heard.count("to prime with") == 2


def test_stop_during_a_dose_ends_the_series_without_weighing_it(bench):
    def stop_soon(person):
        clock = person.running.clock
        due = clock.now() + 0.7
        clock.spawn(lambda: (clock.sleep_until(due), person.running.stop("a test")), "stop")

    with bench({"Dose 1 ": [stop_soon]}) as (guide, person):
        with pytest.raises(Refused, match="cut short"):
            guide.calibrate(SERIES)
        assert not person.motor.running
        assert 0 < person.motor.strokes[-1].travel_ml < 0.4
    assert person.heard.count("Mass in g") == 1


@pytest.mark.parametrize("make", DIALECTS)
@pytest.mark.parametrize(("fault", "message"), [("draught", "not settle"), ("mute", "not answer")])
def test_a_balance_that_fails_ends_in_a_message_with_the_pump_stopped(bench, make, fault, message):
    def scale(running):
        cable = Cable(running.clock, "COM9")
        emulator = BalanceEmulator(running.clock, cable.device, make)
        running.clock.spawn(emulator.serve, "balance")
        motor = running.host.room.hardware.pumps["juice"].motor

        def fail_after_priming(reply):
            failed = motor.starts > 2
            emulator.pan.draught = failed and fault == "draught"
            return b"" if failed and fault == "mute" else reply

        emulator.tamper = fail_after_priming
        return Balance(running.clock, cable.plug(), DIALECTS[make])

    with bench(scale=scale) as (guide, person), pytest.raises(BalanceError, match=message):
        guide.calibrate(SERIES)
    assert (person.motor.running, person.motor.starts) == (False, 3)


def test_the_volumes_stay_within_the_gates_limit():
    assert volumes_around(0.75, largest_ml=2) == (0.5, 0.75, 1.0)
    assert volumes_around(0.75, largest_ml=0.8) == (0.25, 0.5, 0.75)
