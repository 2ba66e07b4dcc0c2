"""Simulating many people at once."""

import json

import pytest

import pavctl as public

SHORT = {"runs": 1, "trials_per_run": 2, "fractals": 6, "rig.tracker.kind": "none"}
SETS = [word for key, value in SHORT.items() for word in ("--set", f"{key}={value}")]


def test_each_gets_the_visit_that_they_would_alone_and_one_error_stops_nobody(pavctl, tmp_path):
    alone = public.simulate("smoke", "03", tmp_path / "alone", settings=SHORT)
    out = tmp_path / "many"
    public.simulate("smoke", "02", out, seed=7, settings=SHORT)
    many = ("--subjects", "1-3", "--jobs", 2, "--seed", 0, "--out", out, "--json")
    result = pavctl("simulate", "smoke", *many, *SETS)
    assert result.code == 2
    found = json.loads(result.out)["subjects"]
    assert [(one["subject"], one["complete"]) for one in found] == [
        ("01", True), ("02", False), ("03", True),
    ]  # fmt: skip
    assert f"Error for 02: {found[1]['problem']}" in result.err
    assert (out / "participants.tsv").read_text().count("sub-") == 3
    both = public.simulate("smoke", "01,3", out, settings=SHORT, jobs=1)
    assert list(both.visits.subject) == ["01", "03"]
    assert both.events.query("subject == '03'").reset_index(drop=True).equals(alone.events)


@pytest.mark.parametrize(
    "words",
    [(), ("--subjects", "3-1"), ("--subjects", ""), ("--subjects", "1-2", "--subject", "01"),
     ("--subjects", "1-2", "--realtime"), ("--subjects", "a1,A1")],
)  # fmt: skip
def test_an_unclear_request_makes_nothing(pavctl, tmp_path, words):
    assert pavctl("simulate", "smoke", "--out", tmp_path / "data", *words).code == 2
    assert not (tmp_path / "data").exists()
