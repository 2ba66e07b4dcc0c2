"""No dose from a line that is not ready: through the console's commands, and in the terminal."""

from datetime import datetime, timedelta
from importlib import resources

import pytest

from controller.bus.messages.tips import TipNamed
from controller.export.dataset import export
from controller.rig.folder_lock import state_folder
from devices.clock import wall_time
from devices.pumps.state import load_state
from labfiles.errors import Refused
from labfiles.layout import report_path
from testbed.faces import PLAN, RIG, command

QUIT = ("Run 1:", "quit")
NEW_TUBES = (("tube of line juice", "new"), ("tube of line neutral", "new"))


def end_of_input():
    return ""


def lines(room):
    return {line["name"]: line for line in room.view()["visit"]["lines"]}


def having(room, fact):
    return [line["name"] for line in room.view()["visit"]["lines"] if line[fact]]


def steps(room):
    return [found["step"] for found in room.view()["visit"]["next"]["ways"]["continue"]["blockers"]]


def ledger(room, line="juice"):
    return load_state(state_folder(room.rig_file)).lines[line]


def asked_in_order(ran, *parts):
    rest = iter(ran.questions)
    return all(any(part in question for question in rest) for part in parts)


def test_a_fresh_line_must_be_loaded_primed_and_named(room):
    room.open()
    room.make_ready("neutral")
    for work, fields, why in (
        ("refill", {"ml": "60"}, "is not known"),
        ("prime", {}, "not primed"),
        ("tip", {"liquid": "juice"}, "has not been checked"),
    ):
        room.do("mouthpiece", inserted=True)
        assert why in room.perform()
        assert why in room.ask("practice", line="juice")
        room.do("mouthpiece", inserted=False)
        room.do(work, line="juice", **fields)
    assert (room.doses(), steps(room)) == (0, ["mouthpiece_in"])
    room.do("mouthpiece", inserted=True)
    assert (room.perform(), room.doses()) == (None, 2)


def test_a_tip_counts_only_after_the_prime_and_until_the_next_load(room):
    room.open()
    room.do("refill", line="juice", ml="60")
    assert "not primed" in room.ask("tip", line="juice", liquid="juice")
    room.make_ready()
    room.do("refill", line="juice", ml="60")
    room.do("prime", line="juice")
    assert (having(room, "tip_named"), steps(room)) == (["neutral"], ["name_tip"])


def test_enter_alone_makes_a_fresh_rig_ready_but_calls_no_used_tube_new(room):
    ran = room.run()
    assert asked_in_order(ran, "Fill the syringe of juice", "for 2.5 ml", "give juice", "in.")
    assert (ran.code, room.run(subject="02").code, room.doses()) == (0, 1, 4)
    assert (room.run(*NEW_TUBES, subject="02").code, room.doses()) == (0, 8)
    assert report_path(room.out, "02").read_text().count("A new tube was fitted") == 2


def test_a_tip_can_be_named_only_once_the_refill_has_reached_it(room):
    room.open()
    room.make_ready()
    room.do("refill", line="juice", ml="60")
    assert lines(room)["juice"]["prime_ml"] == 2.5
    room.opened.line("juice").prime(0.5)
    assert "has not reached its tip" in room.ask("tip", line="juice", liquid="juice")
    room.do("prime", line="juice")
    room.do("tip", line="juice", liquid="juice")
    assert sum(room.pumped("juice")) == pytest.approx(2 * 2.5)


def test_a_refill_is_checked_at_the_tap_in_both_faces(make_room):
    room = make_room(rig=RIG.replace("tubing_ml = 2", "tubing_ml = 2, tap_ml = 0.4"))
    ran = room.run(("Run 1:", "refill"), ("Which line", "juice"), QUIT)
    asked = ("for 2.5 ml", "open tap of juice over a waste cup, for 0.9", "tap of juice give")
    assert asked_in_order(ran, *asked, "Turn the tap of juice back")
    room.open(do="resume")
    room.do("refill", line="juice", ml="60")
    assert (lines(room)["juice"]["outlet"], lines(room)["juice"]["prime_ml"]) == ("tap", 0.9)


@pytest.mark.parametrize("days", [21, -1])
def test_a_load_goes_stale_between_launches(room, monkeypatch, days):
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    monkeypatch.setattr("controller.rig.launch.wall_time", lambda: wall_time() + timedelta(days))
    room.open(do="resume")
    assert "last 6 hours" in room.perform()
    assert "last 6 hours" in room.ask("practice", line="juice")
    assert room.doses() == 0


def test_a_load_goes_stale_while_the_computer_sleeps(room, monkeypatch):
    room.open()
    room.make_ready()
    later = wall_time() + timedelta(hours=7)
    monkeypatch.setattr("controller.delivery.running_rig.wall_time", lambda: later)
    assert steps(room) == ["load", "load"]


def test_a_swap_bars_both_lines_until_each_is_flushed_and_named(room):
    room.open()
    room.make_ready()
    room.do("tip", line="juice", liquid="neutral")  # which also takes back the earlier tick
    room.open(do="resume")
    for name in ("juice", "neutral"):
        assert lines(room)[name]["barred"].endswith("neutral came out of line juice.")
        room.do("refill", line=name, ml="60", liquid=name)
        room.do("prime", line=name)
        assert "is barred" in room.ask("tip", line=name, liquid=name)
        room.opened.line(name).flush(0.5)  # less than the tube holds
        assert lines(room)[name]["step"] == "flush"
    room.do("mouthpiece", inserted=True)
    assert "neutral is barred" in room.perform()
    room.do("mouthpiece", inserted=False)
    for name in ("juice", "neutral"):
        room.do("flush", line=name)
        room.do("prime", line=name)
        assert lines(room)[name]["barred"]
        room.do("tip", line=name, liquid=name)
    assert room.doses() == 0
    room.do("mouthpiece", inserted=True)
    assert (room.perform(), room.doses()) == (None, 2)


@pytest.mark.parametrize(("liquid", "barred"), [("Water", 1), ("tea", 2), ("NEUTRAL", 2)])
def test_a_wrong_liquid_bars_every_line_that_it_may_have_come_from(room, liquid, barred):
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)  # the participant may be the one who notices
    room.do("tip", line="juice", liquid=liquid)
    assert sum(bool(line["barred"]) for line in lines(room).values()) == barred
    assert "is barred" in room.ask("practice", line="juice")


@pytest.mark.parametrize("what", ["neutral", end_of_input])
def test_the_terminal_journals_a_swap_and_enter_cannot_lift_it(room, what):
    assert room.run(("give juice", "wrong"), ("What does it give", what)).code == 1
    [named] = [event for event in room.history().others if isinstance(event, TipNamed)]
    assert (named.line, named.matches) == ("juice", False)
    ran = room.run()
    assert (ran.code, room.doses()) == (1, 0)
    assert "juice is barred" in ran.said and "neutral is barred" in ran.said
    assert room.run(("put right", "flush"), ("put right", "flush")).code == 1  # Enter at the tip
    ran = room.run(("give juice", "yes"), ("give neutral", "yes"))
    assert sum(room.pumped("juice")[:-2]) == pytest.approx(2.5 + 6 + 2.5)  # prime, flush, prime
    assert (ran.code, room.doses()) == (0, 4)


def test_the_terminal_takes_back_a_slip_either_way(room):
    slip = (("give juice", "wrong"), ("What does it give", "juice"))
    late = (("Run 1:", "tip"), ("Which", "neutral"), ("give neutral", "wrong"), ("What", "water"))
    assert room.run(*slip, *late).code == 1
    assert (ledger(room).wrong, ledger(room, "neutral").wrong.liquid) == (None, "water")


def test_the_next_person_needs_the_mouthpiece_asked_about_and_the_lines_made_ready(room):
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    room.open("02")
    assert steps(room) == ["locate_mouthpiece", "new_tube", "new_tube"]
    assert having(room, "tip_named") == []
    assert "another participant's mouth" in room.ask("practice", line="juice")
    assert "mouthpiece is in" in room.ask("prime", line="juice")
    room.do("mouthpiece", inserted=True)  # saying so does not make the lines this person's
    assert room.perform() and room.doses() == 0
    room.do("mouthpiece", inserted=False)
    room.do("refill", line="juice", ml="60")
    assert lines(room)["juice"]["prime_ml"] == 2.5


def test_opening_another_visit_by_a_slip_costs_the_first_nothing(room):
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    room.open("02")
    room.open("01", "resume")
    assert (room.perform(), room.doses()) == (None, 2)


def test_the_same_id_in_another_study_is_another_person(room, monkeypatch):
    room.run(QUIT, ("mouthpiece out", "stay"))
    room.out = room.out.with_name("other-study")
    monkeypatch.setattr("controller.rig.launch.wall_time", lambda: datetime(2030, 1, 1))
    ran = room.run(*NEW_TUBES, QUIT)
    assert asked_in_order(ran, "not for this participant. Where is it?", "Fill the syringe")


def test_rinse_water_is_known_to_be_water(room):
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    assert room.perform() is room.perform() is None
    room.do("mouthpiece", inserted=False)
    room.do("flush", line="neutral")
    room.do("refill", line="juice", ml="60")  # after the last phase, that is water
    room.do("flush", line="juice")
    assert having(room, "rinsed") == ["juice"]
    room.open("02")
    room.do("new_tube", line="juice")
    room.do("prime", line="juice")
    assert (lines(room)["juice"]["holds"], lines(room)["juice"]["step"]) == ("water", "load")
    assert room.ask("tip", line="juice", liquid="juice")


@pytest.mark.parametrize(("flags", "holds"), [(("--water",), "water"), ((), None)])
def test_a_flush_at_the_bench_leaves_nothing_that_passes_for_juice(room, flags, holds):
    for work in (("refill", "juice", "--ml", "60", *flags), ("flush", "juice"), ("prime", "juice")):
        assert room.pavctl("pump", *work).code == 0
    assert ledger(room).liquid == holds
    assert asked_in_order(room.run(QUIT), "Fill the syringe of juice", "tip of juice over")


def test_a_failed_weigh_check_bars_a_run_unless_it_is_overruled(room):
    room.open()
    room.make_ready()
    room.do("dispense", line="juice")
    assert "FAILED" in room.ask("weigh", line="juice", grams="1,26")
    room.close()
    assert room.pavctl("check").code == 1
    room.open(do="resume")
    [red] = [check for check in room.view()["visit"]["checks"] if check["status"] == "failed"]
    room.do("mouthpiece", inserted=True)
    assert "failed its last weigh-check: -33" in room.perform()
    assert "1 to 2000 characters" in room.ask("overrule", finding=red["key"], reason=" ")
    room.do("overrule", finding=red["key"], reason="The cup was <not> tared")
    room.open(do="resume")
    assert room.perform() is None
    room.do("mouthpiece", inserted=False)
    room.do("dispense", line="juice")
    room.ask("weigh", line="juice", grams="1,26")
    assert steps(room) == ["weigh"]  # another failure needs another reason, even an equal one
    room.close()
    export(room.out)
    assert "The cup was &lt;not&gt; tared" in report_path(room.out, "01").read_text()


def test_the_terminal_weighs_and_overrules_alike(room):
    weigh = (("Run 1:", "weigh"), ("Which line", "juice"), ("grams", "1,26"))
    assert (room.run(*weigh).code, room.history().attempts) == (1, [])
    assert room.run(("What now", "overrule"), ("Reason", "Not tared")).code == 0
    overruled = [c for c in room.history().attempts[0].start.findings if c.overruled]
    assert [(check.step, check.overruled) for check in overruled] == [("weigh", "Not tared")]
    assert room.run(*NEW_TUBES, ("What now", "weigh"), ("grams", "1.89"), subject="02").code == 0


def test_nothing_else_can_be_overruled(room):
    room.open()
    room.do("tip", line="juice", liquid="water")
    room.hardware.pumps["neutral"].power_cycle(room.clock.now())
    room.opened.supervisor.wait(lambda: room.opened.gate.state.alarms)
    room.opened.stop("test")
    assert steps(room) == ["reset", "reset", "flush", "load"]
    assert not any(check["key"] for check in room.view()["visit"]["checks"])
    assert "cannot be overruled" in room.ask("overrule", finding="", reason="I know better")


def test_a_practice_dose_is_that_lines_own_in_both_faces(room):
    room.run(("Run 1:", "dose"), ("Which line", "neutral"), ("Give 0.2 ml", "give"), QUIT)
    room.open(do="resume")
    room.do("mouthpiece", inserted=True)
    room.clock.sleep_until(room.clock.now() + 4)
    room.do("practice", line="neutral")
    assert room.pumped("neutral")[-2:] == [0.2, 0.2]


def stop_after(room, wait_s):
    room.clock.sleep_until(room.clock.now() + wait_s)
    room.opened.stop("test")


def test_the_figure_shown_allows_for_a_test_of_stop_and_for_bubbles(room):
    room.open()
    for name, line in lines(room).items():
        room.do("refill", line=name, ml=str(line["load_ml"]))
        room.clock.spawn(lambda: stop_after(room, 3), "operator")  # in the prime's second step
        assert "cut short" in room.ask("prime", line=name)
        room.opened.await_end()
        room.do("reset")
        for _ in range(5):
            room.do("prime", line=name)
        room.do("tip", line=name, liquid=name)
        room.do("dispense", line=name)
    room.do("mouthpiece", inserted=True)
    for name in lines(room):
        room.clock.sleep_until(room.clock.now() + 4)
        room.do("practice", line=name)
    assert not any(line["refill_before"] for line in lines(room).values())
    assert room.perform() is room.perform() is None
    assert all(line["left_ml"] < 0.3 for line in lines(room).values())


def test_a_visit_that_outlasts_the_syringe_has_its_refill_planned(make_room):
    template = resources.files("controller.cli").joinpath("templates/rig.toml").read_text()
    assert template.count("tubing_ml = 15") == 2
    room = make_room(rig=RIG.replace("tubing_ml = 2", "tubing_ml = 15"))
    room.open(lobby=room.lobby("tasting=none", protocol="sequential"))
    juice = lines(room)["juice"]
    assert (juice["needed_ml"], juice["load_ml"], juice["refill_before"]) == (63.5, 60, ["run 4"])
    room.make_ready("juice")
    room.do("refill", line="juice", ml="60")
    assert lines(room)["juice"]["prime_ml"] == 15.5
    room.close()
    assert "63.5 ml" in room.pavctl("check", "sequential").said.partition("line neutral")[2]


def test_preflight_and_the_syringes_agree_on_a_repeat(room):
    room.open()
    room.make_ready(ml="3.9")  # enough for both runs, and not for a repeat as well
    room.do("mouthpiece", inserted=True)
    room.do("begin", turn=room.opened.turn)
    room.opened.supervisor.wait(room.doses)
    room.opened.stop("test")
    room.opened.await_end()
    room.do("reset")
    juice = lines(room)["juice"]
    assert (juice["needed_ml"], juice["refill_before"]) == (1.2, ["run 2"])
    [check] = [c for c in room.view()["visit"]["checks"] if c["fix"].startswith("Refill")]
    assert ("takes 1.2 ml" in check["message"], check["fix"]) == (True, "Refill it before run 2.")
    assert "takes 1.2 ml" in room.run(("repeat the run", "repeat"), QUIT).said


@pytest.mark.parametrize("typed", ["-1", "61", "nan", "1e999", "sixty"])
def test_a_load_that_cannot_be_is_refused_in_every_face(room, typed):
    room.open()
    assert room.ask("refill", line="juice", ml=typed)
    room.make_ready("neutral")  # the pumps still work
    assert room.pavctl("pump", "refill", "juice", "--ml", typed).code == 2
    room.run(("juice holds", typed), ("juice holds", end_of_input))
    assert ledger(room).left_ml is None


def test_a_decimal_comma_means_the_same_in_every_face(room):
    room.run(("juice holds", "3,250"), ("neutral holds", end_of_input))
    assert ledger(room).left_ml == 3.25
    room.open(do="resume")
    room.do("refill", line="neutral", ml="3,250")
    assert lines(room)["neutral"]["left_ml"] == 3.25


def test_the_terminal_reads_back_what_a_keyboard_box_may_have_typed(make_room, monkeypatch):
    monkeypatch.setattr("controller.rig.settings.Rig.typed_keys", frozenset("12345"))
    room = make_room()
    room.run(("juice holds", "556"), ("Read as 556", "again"), ("juice holds", "56"), QUIT)
    assert ledger(room).filled_ml == 56


def test_the_juice_is_chosen_before_it_is_asked_for(room):
    room.open(lobby=room.lobby(protocol="sequential"))
    asked = {check["line"] for check in room.view()["visit"]["checks"] if check["step"] == "load"}
    assert (lines(room)["juice"]["chosen_in"], asked) == ("taste", {"neutral"})
    assert room.perform() is None
    assert lines(room)["juice"]["chosen_in"] is None
    assert "This visit's juice is" in room.view()["visit"]["next"]["brief"]


def test_advice_on_the_mouthpiece_never_goes_both_ways(room):
    room.open()
    for work in (lambda: None, room.make_ready, lambda: room.do("mouthpiece", inserted=True)):
        work()
        assert not {"mouthpiece_in", "load"} <= set(steps(room))
    room.do("tip", line="juice", liquid="water")
    assert steps(room) == ["mouthpiece_out", "flush"]
    room.do("mouthpiece", inserted=False)
    assert "mouthpiece" not in room.perform()


def test_a_study_without_pumps_or_a_scanner_never_hears_of_them(make_room):
    rig = 'scanner.source = "none"\n' + RIG.partition("scanner.mock = true")[2]
    room = make_room(rig=rig, plan=PLAN.replace("yield Deliver", "# Deliver"))
    said = [room.run(subject="02").said.partition("Trials")[0]]
    room.open()
    room.opened.stop("test")
    for _ in range(2):
        view = room.view()
        said += [view["headline"], *view["visit"]["next"]["ways"]["continue"]["hindrances"]]
        said += [f"{c['device']} {c['message']} {c['fix']}" for c in view["visit"]["checks"]]
        room.do("reset")
    for word in ("pump", "liquid", "mouthpiece", "syringe", "scanner"):
        assert word not in " ".join(said).lower()


def test_a_visit_that_was_only_set_up_is_listed_and_never_resumed_unsaid(room):
    room.open()
    room.make_ready("juice")
    lobby = room.lobby("runs=1")
    [listed] = room.first_page(lobby)["lobby"]["people"][0]["visits"]
    assert (listed["key"], listed["complete"]) == ("01", False) and "set up only" in listed["about"]
    with pytest.raises(Refused, match="already has a visit"):
        lobby.carry_out(command("open", subject="01"))
    room.open(do="resume", lobby=lobby)
    assert len(room.view()["visit"]["phases"]) == 2

    other = (room.protocol, "--set", "runs=1")
    refused = room.run(more=other)
    assert (refused.code, "runs was 2, now 1" in refused.said) == (2, True)
    assert "Carrying on with the visit" in room.run(QUIT).said
    same = ("same person", "same")
    assert (room.run(same, more=(*other, "--anew")).code, room.doses()) == (0, 2)
    assert room.run(more=(room.protocol, "--anew")).code == 2  # not once it has begun


def unrinsed(room):
    return [c["line"] for c in room.view()["visit"]["checks"] if c["step"] == "new_tube"]


@pytest.mark.parametrize("approved", [False, True])
def test_a_flush_does_for_a_new_tube_only_where_that_is_approved(make_room, approved):
    room = make_room(rig=RIG.replace("= 2,", f"= 2, flush_approved = {str(approved).lower()},"))
    room.run(("Flush line juice", "flush"))
    assert "pavctl pump new-tube neutral" in room.pavctl("pump", "status").said
    room.open("02")
    for inserted in (True, False):  # a wrong click
        room.do("mouthpiece", inserted=inserted)
    room.do("refill", line="neutral", ml="60")
    room.do("flush", line="neutral")  # not with water
    assert unrinsed(room) == ["juice", "neutral"][approved:]
    room.do("mouthpiece", inserted=True)
    assert "tube of line neutral" in room.perform()
    room.do("mouthpiece", inserted=False)
    assert room.pavctl("pump", "new-tube", "neutral").code == 0
    assert room.run(*NEW_TUBES[: not approved], subject="02").code == 0
    report = report_path(room.out, "02").read_text()
    assert report.count("A new tube was fitted") == 2 - approved
    assert report.count("then flushed with water") == approved


def test_leaving_leads_through_the_mouthpiece_and_the_flush_in_both_faces(room):
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    room.opened.stop("test")
    leaving = [
        (check["step"], check["bars"]) for check in room.view()["visit"]["leaving"]["steps"][:-1]
    ]
    assert leaving == [("mouthpiece_out", True), ("reset", False), *[("flush", False)] * 2]
    ran = room.run(QUIT, ("Flush line juice", "flush"))
    assert asked_in_order(ran, "Run 1:", "mouthpiece out", "ml of water", "Flush line neutral")
    assert ledger(room).rinsed and "Line neutral has not been flushed" in ran.said
    room.open(do="resume")
    assert [check["line"] for check in room.view()["visit"]["leaving"]["steps"][:-1]] == ["neutral"]


def test_what_bars_comes_first_and_names_its_device(room):
    room.open()
    room.make_ready("juice")
    room.opened.pump_cautions["juice"] = [("It detects no stall.", "Watch the tube.")]
    checks = room.view()["visit"]["checks"]
    assert (checks[0]["device"], checks[0]["bars"]) == ("line neutral", True)
    assert not any(check["bars"] for check in checks[1:])


def test_an_implausible_weight_counts_as_a_failure_and_bars_practice_too(room):
    room.open()
    room.make_ready()
    room.do("dispense", line="juice")
    assert "implausible" in room.ask("weigh", line="juice", grams="18.9")
    room.do("mouthpiece", inserted=True)
    assert "weigh-check" in room.ask("practice", line="juice")
    room.do("weigh", line="juice", grams="1.89")
    assert room.perform() is None


def test_the_figure_for_a_refill_between_runs_is_enough(room):
    ran = room.run(("juice holds", "3.3"))
    assert sum("Fill the syringe of juice" in question for question in ran.questions) == 2
    assert (ran.code, ledger(room).left_ml) == (0, pytest.approx(3))  # the margin


def test_a_line_of_water_does_not_keep_the_others_from_being_rinsed(make_room):
    room = make_room(
        rig=RIG
        + 'lines.tap = {liquid = "Water", pump = "new-era", syringe = "BD 60 ml", mock = true}'
    )
    room.open()
    for line in ("juice", "tap"):
        room.do("refill", line=line, ml="20", liquid="water")
        room.do("flush", line=line)
    assert having(room, "rinsed") == ["juice", "tap"]


def test_the_bench_does_not_call_a_tube_of_water_primed(room):
    for work in (("refill", "juice", "--water"), ("flush", "juice"), ("refill", "juice")):
        room.pavctl("pump", *work)
    assert room.pavctl("pump", "prime", "juice", "--ml", "0.1").code == 2
    assert not ledger(room).primed


def test_the_step_after_loading_water_is_to_flush_and_not_to_load_juice(room):
    said = room.pavctl("pump", "refill", "juice", "--water").said
    assert "pavctl pump flush juice" in said
    assert "pavctl pump refill juice" not in said
    assert "pavctl pump refill juice" in room.pavctl("pump", "flush", "juice").said


def test_the_bench_says_what_a_reset_lifts(room):
    room.run(QUIT)
    room.pavctl("pump", "stop")
    assert "STOP is latched" in room.pavctl("pump", "refill", "juice").said
    assert "STOP was latched" in room.pavctl("pump", "reset", "--mouthpiece-out").said


def test_the_terminal_offers_its_actions_while_the_mouthpiece_is_out(room):
    ran = room.run(("mouthpiece in", "weigh"), ("Which", "juice"), ("mouthpiece in", "quit"))
    assert (ran.code, room.pumped("juice")[-3:]) == (1, [0.6] * 3)
    assert not load_state(state_folder(room.rig_file)).mouthpiece_in


def test_a_load_from_before_the_choice_of_juice_does_not_count(room):
    room.open(lobby=room.lobby(protocol="sequential"))
    room.make_ready()
    room.perform()
    assert [line["step"] for line in lines(room).values()] == ["load", None]


def test_a_practice_dose_cannot_cost_the_last_run(make_room):
    room = make_room(rig="limits.total_ml = 1.9\n" + RIG)
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    assert "too little" in room.ask("practice", line="juice")
    room.do("practice", line="neutral")


def test_a_passed_weigh_check_is_no_tick_for_the_next_participant(room):
    def weighed():
        return room.view()["visit"]["lines"][0]["weighed"]

    room.open()
    room.make_ready("juice")
    room.do("dispense", line="juice")
    room.do("weigh", line="juice", grams="1.88")
    assert weighed()["passed"]
    room.open("02")
    assert weighed() is None
