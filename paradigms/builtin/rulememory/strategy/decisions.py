"""The ways in which the models decide between rule and memory, and the regressors that follow.

Each takes a row of parameters per candidate, and gives candidates × terms × trials. The terms are
cost, strength, the rule and memory indicators, and cost × practice of the rule.
"""

import numpy as np

from paradigms.builtin.rulememory.recall import POSITIONS, Floats, Practice, entropy


def cost_benefit(practice: Practice, parameters: Floats) -> Floats:
    """M0, from (α, λ, γ): recall starts where steps and doubt cost least."""
    return _one_strategy(practice, *practice.recall(parameters))


def cheapening(practice: Practice, parameters: Floats) -> Floats:
    """M6, from (α, λ, γ, θ): a step weighs exp(-N exp(-θ)), after N steps in earlier trials."""
    alpha, weight, gamma, theta = parameters.T
    doubts = practice.on_trials(entropy(practice.strengths(alpha, gamma)))
    rate, counted, each = -np.exp(-theta), np.zeros(len(parameters)), np.arange(len(parameters))
    cost, doubt = np.zeros((2, *doubts.shape[1:]))
    for trial in np.flatnonzero(practice.position > 1):
        steps = np.arange(practice.position[trial])[::-1]
        here = doubts[: len(steps), trial]
        start = (steps[:, None] * np.exp(rate * counted) + weight * here).argmin(axis=0)
        cost[trial], doubt[trial] = steps[start], here[start, each]
        counted += cost[trial]
    return _one_strategy(practice, cost.T.copy(), doubt.T.copy())


def threshold(practice: Practice, parameters: Floats) -> Floats:
    """M7, from (α, threshold, γ): recall starts at the last position that is strong enough."""
    alpha, least, gamma = parameters.T
    table = practice.strengths(alpha, gamma)
    strong, doubts = practice.on_trials(table) >= least, practice.on_trials(entropy(table))
    position = practice.position[:, None]
    start, doubt = np.ones(doubts.shape[1:]), doubts[0]
    for later in range(2, len(doubts) + 1):
        taken = strong[later - 1] & (position >= later)
        start, doubt = np.where(taken, later, start), np.where(taken, doubts[later - 1], doubt)
    return _one_strategy(practice, (position - start).T.copy(), doubt.T.copy())


def softmax(practice: Practice, parameters: Floats) -> Floats:
    """M8, from (α, λ, γ, temperature): each strategy's terms count by the softmax of its value.

    Towards a temperature of 0, this is M0.
    """
    steps, rule_doubt, memory_doubt, advantage = practice.rivals(parameters[:, :3])
    share = 0.5 + 0.5 * np.tanh(advantage / (2 * parameters[:, 3:]))  # the logistic function
    memory, rule = share * (practice.position > 1), (1 - share) * (practice.position > 1)
    cost, doubt = rule * steps, rule * rule_doubt + memory * memory_doubt
    rule_practice = _z(rule.cumsum(axis=1)) * _z(steps, among=cost) * rule
    strength = _z(-memory_doubt, among=-doubt) * memory
    return np.stack([cost, strength, rule, memory, rule_practice], axis=1)


def speeding(practice: Practice) -> Floats:
    """M9's own terms × trials: always counting from position 1, at a pace that changes smoothly.

    The end of a sequence may be easier than its steps say.
    """
    position = practice.position
    number, steps = np.arange(1.0, len(position) + 1), position - 1
    times = _z(np.array([np.log(number), number, number**2, number**3]))
    return np.vstack([steps, position > 1, position == POSITIONS, times * steps])


def _one_strategy(practice: Practice, cost: Floats, doubt: Floats) -> Floats:
    rule = cost > 0
    memory = ~rule & (practice.position > 1)
    rule_practice = _z(rule.cumsum(axis=1, dtype=float)) * _z(cost) * rule
    return np.stack([cost, _z(-doubt) * memory, rule, memory, rule_practice], axis=1)


def _z(rows: Floats, among: Floats | None = None) -> Floats:
    """Z-score each row by its own mean and SD, or by those of the same row of `among`."""
    mean = (rows if among is None else among).mean(axis=1, keepdims=True)
    centred = rows - mean
    basis = centred if among is None else among - mean
    spread = np.sqrt(np.einsum("ij,ij->i", basis, basis) / (rows.shape[1] - 1))
    scaled: Floats = centred / np.where(spread > 1e-12, spread, np.inf)[:, None]
    return scaled
