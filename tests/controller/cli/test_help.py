"""`--help` follows a study's work, and tells the truth about flags."""

import re

import pytest

from controller.cli.help_layout import STAGES


def test_the_commands_come_in_the_order_of_a_study(pavctl):
    shown = pavctl("--help").out
    listed = re.findall(r"^\W (\w+) ", shown, re.MULTILINE)
    assert listed == [name for names in STAGES.values() for name in names]
    assert all(stage in shown for stage in STAGES)


@pytest.mark.parametrize("command", ["", "run", "pump reset", "analyze pupil"])
def test_a_flag_shows_no_value(pavctl, command):
    shown = pavctl(*command.split(), "--help").out
    assert "--help" in shown
    assert "bool" not in shown
    assert "[[" not in shown


@pytest.mark.parametrize("seed", [-1, 2**63])
def test_a_seed_that_the_journal_cannot_hold_is_refused(pavctl, seed):
    result = pavctl("plan", "smoke", f"--seed={seed}")
    assert result.code == 2
    assert "--seed" in result.err
