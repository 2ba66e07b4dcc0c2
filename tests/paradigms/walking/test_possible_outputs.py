"""Doses and stimuli that the typical answers never call for."""

import json

import pandas as pd

PLAN = """
from paradigms.api import *

class Still:
    def __init__(self, traits, rng): pass
    def see(self, scene): return Reaction()
    def taste(self, liquid): return Reaction()

def plan(settings, subject):
    yield Run("run", 1, tr_s=1)
    for number in (1, 2):
        yield Trial(number)
        yield Show(Cross(), 4)
        {own_list}
        called_for = {answers}
        yield Show(Cross(), 2)
        if called_for:
            yield Stimulate("shock")
            yield Deliver("juice", 0.5)

PARADIGM = Paradigm("rare", Settings, plan, participant=Still)
"""
ASK = "(yield Ask(Cross(), (1, 2), 1)).key"


def test_plan_gives_the_most_that_a_mixture_of_answers_calls_for(pavctl, tmp_path):
    answers = f"{ASK} == 1 and {ASK} is None"
    (path := tmp_path / "rare.py").write_text(PLAN.format(own_list="", answers=answers))
    report = json.loads(pavctl("plan", path, "--json").out)
    assert (report["most_stimuli"], report["most_liquid_ml"]) == ({"shock": 2}, {"juice": 1})
    assert "Stimuli: up to 2 × shock" in pavctl("plan", path).out


def test_a_visit_is_made_ready_for_them_also_when_it_resumes(pavctl, tmp_path):
    (tmp_path / "07.csv").write_text("cue,iti_s\na,1\n")
    source = PLAN.format(own_list='read_trials(f"{subject.id}.csv")', answers=f"{ASK} is None")
    (path := tmp_path / "rare.py").write_text(source)
    command = "simulate", path, "--subject", "07", "--out", tmp_path / "data"
    assert pavctl(*command, "--fault", "crash@1:2").code == 1
    assert pavctl(*command).code == 0
    events = pd.read_csv(next(tmp_path.glob("data/sub-07/func/*rare_run-1_events.tsv")), sep="\t")
    assert set(events.stimulus_status.dropna()) == set(events.dose_status.dropna()) == {"completed"}
