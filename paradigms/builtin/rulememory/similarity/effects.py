"""One person's regressions of the similarity of trial pairs, for all regions at once."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from paradigms.analysis.imaging.glm import Array
from paradigms.builtin.rulememory.similarity.variables import NEAR, Pairs, distance

Estimator = Callable[[Array], Array]
"""From similarity as trial × trial × region, to effect × region."""
Regression = Callable[[Array], Estimator]
"""Takes each trial's showings since its cue's transition point."""

# Each effect as a contrast of its regression's first terms.
CONTENT = {
    "rule": (1, -1, 0, 0, 0, 0, 0),
    "rule_on_rule": (1, 0, 0, 0, 0, 0, 0),
    "rule_on_memory": (0, 1, 0, 0, 0, 0, 0),
    "cue": (0, 0, -1, 1, 0, 0, 0),
    "cue_on_rule": (0, 0, 1, 0, 0, 0, 0),
    "cue_on_memory": (0, 0, 0, 1, 0, 0, 0),
    "position": (0, 0, 0, 0, 1, 0, 0),
    "strength": (0, 0, 0, 0, 0, 1, 0),
    "decision": (0, 0, 0, 0, 0, 0, 1),
}
BOUNDARY = {"boundary": (1, -1), "boundary_near": (1, 0), "boundary_far": (0, 1)}
SEPARATION = {"separation": (1,)}
PLACED = [*BOUNDARY, *SEPARATION]
EFFECTS = [*CONTENT, *PLACED]
SIGNS = dict.fromkeys(EFFECTS, 1) | {"separation": -1}
"""The direction that the paper predicts."""
# The largest standard error at which a person's estimate counts, in SDs of one pair's similarity.
# It follows from the design alone. Without it, one person with a few pairs can swamp the group.
_LOOSEST = dict.fromkeys(CONTENT, 0.25) | dict.fromkeys(BOUNDARY, 0.5) | {"separation": 0.03}


def default_effects(trials: pd.DataFrame) -> Callable[[Array, Array], Array]:
    """An estimator that takes the two `measures` and gives EFFECTS × region.

    Separation is a change in what all cues share, which the products leave out.
    """
    sizes, since = Pairs(trials).sizes(), (trials["showing"] - trials["point"]).to_numpy()
    tested = content(trials, sizes), boundary(trials, sizes)(since)
    separated = separation(trials)(since)
    return lambda products, correlations: np.vstack(
        [*(one(products) for one in tested), separated(correlations)]
    )


def content(trials: pd.DataFrame, further: Sequence[Array] = ()) -> Estimator:
    """The estimator of CONTENT: a regression over pairs from different runs, with `further` terms.

    The predictors overlap (the same cue has the same position and tasks), so each is tested
    beyond the others. Every trial has an intercept, since some are noisier than others.
    """
    pairs = Pairs(trials)
    memory = trials["memory"].to_numpy(float)
    on_rule, on_memory = np.outer(1 - memory, 1 - memory), np.outer(memory, memory)
    mixed = 1 - on_rule - on_memory
    shared, same_cue = pairs.shared_tasks(), pairs.same("cue")
    since = (trials["showing"] - trials["point"]).to_numpy()
    near, later = distance(since) <= NEAR, np.nan_to_num(since).clip(0)
    terms = [
        *(shared * on_rule, shared * on_memory, same_cue * on_rule, same_cue * on_memory),
        *pairs.variables().values(),
        *(shared * mixed, same_cue * mixed, mixed),
        same_cue * (1 - mixed) * np.outer(near, near),  # what a boundary effect would add
        np.outer(later, later),  # and what separation would
        *pairs.nuisance(),
        *further,
    ]
    first, second = np.nonzero(np.triu(1 - pairs.same("run")))
    each = sparse.eye_array(len(trials), format="csr")
    columns = sparse.csr_array(np.column_stack([term[first, second] for term in terms]))
    design = sparse.hstack([columns, each[first] + each[second]], format="csr")
    solver = _solver((design.T @ design).toarray(), CONTENT)
    weights = (design @ solver.T).T
    return lambda similarity: np.asarray(weights @ similarity[first, second])


def boundary(trials: pd.DataFrame, further: Sequence[Array] = ()) -> Regression:
    """The two trials beside a cue's point, each paired with that cue's other trials."""
    pairs = Pairs(trials)
    together, lag = pairs.same("run"), np.maximum(pairs.apart("order"), 1)
    # Only here do pairs come from one run, whose noise makes neighbours alike.
    nuisance = [*pairs.nuisance(), *further, together, together / lag, together * lag]
    covariates = np.stack([*pairs.variables().values(), *nuisance], axis=-1)
    cues = pd.get_dummies(trials["cue"]).to_numpy(float)
    anchors, partners = np.nonzero(pairs.same("cue"))

    def regression(since: Array) -> Estimator:
        away, side = distance(since), np.where(since >= 0, 1, -1)
        chosen = (away[anchors] == 1) & (away[partners] > 1)
        first, second = anchors[chosen], partners[chosen]
        reach = np.column_stack([away[second] <= NEAR, away[second] > NEAR])
        by_reach = [side[first] == side[second], side[first], side[second], np.ones(len(first))]
        design = np.hstack(
            [*(term[:, None] * reach for term in by_reach), cues[first], covariates[first, second]]
        )
        return _estimator(design, len(trials), (first, second), BOUNDARY)

    return regression


def separation(trials: pd.DataFrame) -> Regression:
    """Different cues in different runs, by their mean time since their own transition points."""
    pairs = Pairs(trials)
    covariates = np.stack([*pairs.variables().values(), *pairs.nuisance()], axis=-1)
    cues = pd.get_dummies(trials["cue"]).to_numpy(float)
    one, other = np.nonzero(np.triu((1 - pairs.same("cue")) * (1 - pairs.same("run"))))

    def regression(since: Array) -> Estimator:
        chosen = (since[one] >= 0) & (since[other] >= 0)
        first, second = one[chosen], other[chosen]
        time = (since[first] + since[second]) / 2
        design = np.column_stack([time, cues[first] + cues[second], covariates[first, second]])
        return _estimator(design, len(trials), (first, second), SEPARATION)

    return regression


def placed_effects(
    trials: pd.DataFrame, similarity: Array, placements: int, rng: np.random.Generator
) -> Array:
    """Placement × PLACED × region: at the fitted transition points, then at random ones.

    A random point lies between any two showings of its cue.
    """
    cue = pd.factorize(trials["cue"])[0]
    showings = trials.groupby("cue", sort=False)["showings"].first().to_numpy()
    fitted, showing = trials["point"].to_numpy(), trials["showing"].to_numpy()
    drawn = rng.integers(1, showings.clip(2), (placements, len(showings)))[:, cue]
    points = np.vstack([fitted, np.where(np.isnan(fitted), np.nan, drawn)])
    regressions = boundary(trials), separation(trials)
    return np.array(
        [np.vstack([one(showing - point)(similarity) for one in regressions]) for point in points]
    )


def _estimator(
    design: Array,
    trials: int,
    pairs: Sequence[NDArray[np.intp]],
    contrasts: Mapping[str, Sequence[int]],
) -> Estimator:
    """The estimator of the contrasts, from a design with a row for each of the pairs."""
    if not len(design):
        return lambda similarity: np.full((len(contrasts), similarity.shape[2]), np.nan)
    weights = _solver(design.T @ design, contrasts) @ design.T
    # As a sparse product, which spares a copy of every region's pairs for every placement.
    places = np.tile(pairs[0] * trials + pairs[1], len(weights))
    starts = np.arange(len(weights) + 1) * len(design)
    rows = sparse.csr_array((weights.ravel(), places, starts), (len(weights), trials**2))
    return lambda similarity: np.asarray(rows @ similarity.reshape(trials**2, similarity.shape[2]))


def _solver(gram: Array, contrasts: Mapping[str, Sequence[int]]) -> Array:
    """Contrast × term, to apply to Xᵀy. A contrast that the pairs cannot tell well is NaN."""
    wanted = np.zeros((len(contrasts), len(gram)))
    for row, contrast in zip(wanted, contrasts.values(), strict=True):
        row[: len(contrast)] = contrast
    scale = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    sizes, axes = np.linalg.eigh(gram / np.outer(scale, scale))
    # A direction that the pairs do not cover gets a size near 0, and so a huge error.
    sizes, along = sizes.clip(1e-12), (wanted / scale) @ axes
    errors = np.sqrt((along**2 / sizes).sum(axis=1))
    solver = np.where(sizes > 1e-10, along / sizes, 0) @ axes.T / scale
    return np.where((errors <= [_LOOSEST[name] for name in contrasts])[:, None], solver, np.nan)
