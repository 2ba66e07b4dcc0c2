"""The seeded part of `python -m benchmarks.nulls`, and the rule that every default test has one."""

import pytest
import typer

from benchmarks.nulls.rates import ANY_PRIMARY, rates, unguarded
from benchmarks.nulls.registry import Scenario, all_families
from controller.cli.commands.analyze import register
from paradigms.analysis.findings import Finding
from paradigms.loading import catalogue

FAMILIES = all_families()


def test_every_command_and_built_in_analysis_has_a_family():
    register(app := typer.Typer())
    commands = typer.main.get_command(app).commands["analyze"].commands
    wanted = {name for name, command in commands.items() if not command.hidden}
    for task in set(catalogue.BUILT_IN.values()):
        wanted |= {f"{task} {name}" for name in catalogue.find_paradigm(task).analyses}
    covered = {name for family in FAMILIES for name in family.covers}
    assert covered == wanted


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_every_default_test_has_a_null_and_a_planted_effect(family, tmp_path):
    printed = family.printed(tmp_path)
    assert printed
    lenders = [one for one in FAMILIES if one is family or one.name in family.borrows]
    assert unguarded(printed, [each for one in lenders for each in one.scenarios]) == []


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_the_first_groups_of_each_scenario_pass(family):
    for scenario in family.scenarios:
        assert not scenario.absent or scenario.groups >= 100
        if scenario.quick_groups:
            assert [one for one in rates(scenario, scenario.quick_groups) if not one.passes] == []


def _drawn(boldness):
    return lambda rng: [Finding(q, "", 9, p=rng.random() / boldness).primary(q) for q in "ab"]


def test_a_new_default_test_is_named_until_it_has_both_kinds_of_scenario():
    printed = [
        Finding("new", "", 9, p=0.5).secondary("a"),
        Finding("the paper's", "", 9, p=0.5).published(),
        Finding("no p", "", 9, p=0.5).effect(),
    ]
    null, planted = Scenario("", _drawn(1), absent=["a"]), Scenario("", _drawn(1), planted=["a"])
    assert unguarded(printed, [null]) == unguarded(printed, [planted]) == ["new"]
    assert unguarded(printed, [null, planted]) == []


def test_a_bold_test_fails_and_so_does_a_blind_or_missing_one():
    def verdicts(boldness, **questions):
        found = rates(Scenario("", _drawn(boldness), **questions), 400)
        return {one.question: one.passes for one in found}

    assert verdicts(1, absent=["a", "b"]) == {"a": True, "b": True, ANY_PRIMARY: True}
    assert not any(verdicts(3, absent=["a", "b"]).values())
    assert verdicts(1, planted=["a"], absent=["c"]) == {"a": False, "c": False}
    assert verdicts(16, planted=["a"]) == {"a": True}
