"""The closing test of what the participant knows, with a bet on every answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from devices.display.scene import Picture, Scale, Text
from paradigms.builtin.sequential import wording
from paradigms.builtin.sequential.design import JUICE, NEUTRAL, conditioned, successors
from paradigms.builtin.sequential.revaluation import revalued
from paradigms.builtin.sequential.settings import Sequential
from paradigms.builtin.sequential.stimuli import DROPS
from paradigms.plan.paradigm import Subject
from paradigms.plan.past import Past
from paradigms.plan.screens import BLANK, LEFT, RIGHT, instruct, rate
from paradigms.plan.steps import Answer, Ask, Cell, LookBack, Phase, Plan, Record, Show, Trial
from paradigms.wording.phrases import liquid_name, money

_CAPTIONS = {JUICE: "juice", NEUTRAL: wording.WATER}
_TARGET_X = 0.28


@dataclass(frozen=True)
class Question:
    kind: str
    probe: str
    targets: tuple[str, str]
    truth: str


def questions(
    settings: Sequential, subject: Subject, past: Sequence[Past] | None = None
) -> list[Question]:
    """Which liquid followed each cue, and which proximal cue followed each distal one.

    Only cues that were conditioned in the `past` are asked about; by default, in the whole plan.
    """
    meaning = conditioned(settings, subject, past, settings.runs)
    meaning |= revalued(settings, subject, past)
    rng = subject.rng("questions")
    follows = {d: p for run in range(1, settings.runs + 1) for d, p in successors(run).items()}
    asked = []
    for kind, truths, pair in (
        ("outcome", meaning, (JUICE, NEUTRAL)),
        ("successor", {d: p for d, p in follows.items() if d in meaning}, ("X", "Y")),
    ):
        # The right answer is on each side equally often.
        for index, probe in enumerate(rng.sample(list(truths), len(truths))):
            targets = pair if pair[index % 2] == truths[probe] else pair[::-1]
            asked.append(Question(kind, probe, targets, truths[probe]))
    return rng.sample(asked, len(asked))


def knowledge_test(settings: Sequential, subject: Subject, roles: Mapping[str, str]) -> Plan:
    rng = subject.rng("bets")
    bets = [round(step * settings.bet_step_usd, 2) for step in range(settings.bet_steps + 1)]
    bet_scale = Scale(tuple(money(bet, settings.currency) for bet in bets), y=-0.1)
    balance_usd = bonus_usd = 0.0
    yield Phase("knowledge")
    asked = questions(settings, subject, (yield LookBack()))
    if settings.instructions and asked:
        text = wording.TEST_AFTER_REVALUATION if settings.revaluation else wording.TEST
        yield from instruct(text(limit=money(settings.bonus_limit_usd, settings.currency)))
    for number, question in enumerate(asked, 1):
        yield Trial(number)
        answer: Answer = yield from _ask(question, settings, roles)
        prompt = BLANK + Text(wording.BET(), y=0.12)
        index, _ = yield from rate(prompt, bet_scale, rng.randrange(len(bets)))
        response = None if answer.key is None else question.targets[answer.key == RIGHT]
        correct, bet_usd = response == question.truth, bets[index or 0]
        balance_usd += bet_usd if correct else -bet_usd
        bonus_usd = round(min(max(balance_usd, 0), settings.bonus_limit_usd), 2)
        yield Record(
            number,
            {
                "question": question.kind,
                "role": question.probe,
                "stim_file": f"{roles[question.probe]}.png",
                "left": question.targets[0],
                "right": question.targets[1],
                "response": response,
                "correct": int(correct),
                "response_time": answer.rt_s,
                **_amounts(bet_usd, bonus_usd, settings.currency),
            },
        )
    yield from instruct(wording.BONUS(bonus=money(bonus_usd, settings.currency)))


def _amounts(bet: float, bonus: float, currency: str) -> dict[str, Cell]:
    """The columns of a bet and its bonus. Only dollars go into those that are named for them."""
    if currency == "$":
        return {"bet_usd": bet, "bonus_usd": bonus}
    return {"bet": bet, "payout": bonus, "currency": currency}


def _ask(question: Question, settings: Sequential, roles: Mapping[str, str]) -> Plan:
    scene = BLANK + Picture(roles[question.probe], settings.cue_size, y=-0.25)
    yield Show(BLANK, settings.gap_s)
    yield Show(scene, settings.probe_s)
    for x, target in zip((-_TARGET_X, _TARGET_X), question.targets, strict=True):
        scene += Picture(DROPS.get(target) or roles[target], settings.cue_size, x=x, y=0.25)
        if target in _CAPTIONS:
            scene += Text(liquid_name(_CAPTIONS[target]), size=0.03, x=x, y=0.09)
    return (yield Ask(scene, (LEFT, RIGHT)))
