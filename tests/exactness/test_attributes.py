"""Geweke's test of the network sampler: sweeps alternate with new links, so the state must follow its prior.

The links and the expectations come from plain code here, which shares nothing with the kernels.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import paintbox as pb
from paintbox.extend import Budget
from paintbox.samplers.attributes.state import Schedule, Tuning

from .harness import Comparison, assert_twins

NODES, STEPS = 5, 8_000
HIDDEN = ([0, 1], [1, 0])
MASS, GAMMA = stats.gamma(6, scale=1 / 5), stats.gamma(3, scale=1 / 3)
BIAS, SCALE = stats.norm(-0.5, 0.7), stats.lognorm(0.25, scale=np.exp(0.4))
GRID = (np.arange(400) + 0.5) / 400
# Five nodes would otherwise seldom be counted in bulk, and have all their subclusters on every shortlist.
AS_IF_LARGE = Tuning(bulk_cost=0.7, far_features=2.0, far_subclusters=1.2)
# For the lists of links and of unobserved pairs: the sign that each takes, and the cells' rows and columns.
LISTED = np.array([[np.ones((NODES, NODES))], [np.diag([np.nan] * NODES)]])
ROWS = {
    sides: NODES * (NODES * np.arange(2 * sides).reshape(2, -1, 1) + np.arange(NODES + 1)) for sides in (1, 2)
}
COLUMNS = np.arange(4 * NODES**2, dtype=np.uint32) % NODES

NOTHING = Schedule(*(type(default)() for default in Schedule()))
# Each move, and the rest of a sweep in which it alone changes some part of the state.
ALONE = {
    "nodes": (NOTHING._replace(nodes=True), Schedule(nodes=False, births=0, splits=0)),
    "births": (NOTHING._replace(births=20), Schedule(nodes=False, births=0, splits=0)),
    "splits": (NOTHING._replace(splits=4), Schedule(nodes=False, splits=0)),
    "trades": (NOTHING._replace(trades=True), Schedule(trades=False, stretch=False, bias=False)),
    "stretch": (NOTHING._replace(stretch=True), Schedule(stretch=False, scale=False)),
}


def model_of(directed, always_on, shared):
    return pb.LatentAttributes(
        features=1 if always_on else pb.IndianBuffet(pb.priors.Gamma(6, 5), 1.5, 0.2),
        subclusters=pb.PitmanYor(pb.priors.Gamma(3, 3), 0.2, shared=shared),
        directed=directed,
        bias=pb.priors.Normal(-0.5, 0.7),
        scale=pb.priors.LogNormal(0.4, 0.25),
    )


def log_odds(state):
    total, start = np.full((state.labels.shape[1],) * 2, state.link[0]), 0
    for labels in state.labels:
        blocks = max(labels.tolist()) + 1
        padded = np.zeros((blocks + 1, blocks + 1))  # off is -1: the last row and column
        padded[:-1, :-1] = state.weights[start : start + blocks**2].reshape(blocks, blocks)
        total += padded.take(labels, 0).take(labels, 1)
        start += blocks**2
    return total


def show(sampler, signs):
    """Give the sampler a network: for each side, 1 for a link, -1 for none and 0 for an unobserved pair."""
    cells = (signs == LISTED).ravel().nonzero()[0]
    lists = {"starts": cells.searchsorted(ROWS[len(signs)]), "partners": COLUMNS[cells]}
    vars(sampler)["problem"] = sampler.problem._replace(**lists, tuning=AS_IF_LARGE)


def step(sampler, signs, state, rng, move):
    return sampler.step(state, rng, move)[0]


def geweke(directed, always_on, shared, *, alone=None, damage=step):
    """`damage` changes what the move that is tested `alone` sees of the problem or the state."""
    rng = np.random.default_rng(0)
    sampler = model_of(directed, always_on, shared).bind(np.zeros((NODES, NODES)), "search")
    state = sampler.start(rng, Budget())
    counted = ~np.eye(NODES, dtype=bool) if directed else ~np.tri(NODES, dtype=bool)
    counted[HIDDEN] = False
    rows, networks, chance = [], [], special.expit(log_odds(state))
    for _ in range(STEPS + 100):
        drawn = np.where(rng.random(chance.shape) < chance, 1, -1) * counted
        signs = np.array([drawn, drawn.T] if directed else [drawn + drawn.T])
        show(sampler, signs)
        move, rest = ALONE[alone] if alone else (None, sampler.schedule)
        if move:
            problem = sampler.problem
            state = damage(sampler, signs, state, rng, move)
            vars(sampler)["problem"] = problem
        state, _, likelihood = sampler.step(state, rng, rest)
        chance = special.expit(log_odds(state))
        labels = state.labels.tolist()
        # Features are in order of age, so the first is not a fair sample of them.
        some = -1 if shared or not labels else rng.integers(len(labels))
        both = [row for row in labels if row[2] >= 0 and row[4] >= 0]
        rows.append(
            {
                "bias": state.link[0],
                "scale": state.link[1],
                "mass": state.buffet[0],
                "gamma": state.law_parameters[some, 0] if shared or labels else np.nan,
                "features": len(labels),
                "first node's": sum(row[0] >= 0 for row in labels),
                "last node's": sum(row[-1] >= 0 for row in labels),
                "shared": len(both),
                "together": sum(row[2] == row[4] for row in both),
                "subclusters": sum(max(row) + 1 for row in labels),
                "squares": (state.weights @ state.weights) / state.link[1] ** 2 - len(state.weights),
                "likelihood": likelihood,
            }
        )
        networks.append((drawn, chance))
    trace, (drawn, chance) = pd.DataFrame(rows), np.array(networks)[:, :, counted].swapaxes(0, 1)
    # Given the state, the links that it was drawn from must still look drawn from it.
    trace["residual"] = (((drawn > 0) - chance) * (chance - 0.5)).sum(axis=1)
    trace["error"] = trace["likelihood"] - np.log(np.where(drawn > 0, chance, 1 - chance)).sum(axis=1)
    return trace[100:]


def expected_subclusters(items):
    """Under Pitman-Yor(gamma, 0.2), by the urn, averaged over gamma."""
    gamma, blocks = GAMMA.ppf(GRID), 1.0
    for seated in range(1, items):
        blocks = blocks + (gamma + 0.2 * blocks) / (gamma + seated)
    return np.mean(blocks)


def compare(trace, always_on):
    comparison = Comparison()
    comparison.ranks("bias", BIAS.cdf(trace["bias"]))
    comparison.ranks("scale", SCALE.cdf(trace["scale"]))
    comparison.ranks("gamma", GAMMA.cdf(trace["gamma"].dropna()))
    comparison.mean("squares", trace["squares"] / 8, 0)
    comparison.mean("residual", trace["residual"], 0)
    together = np.mean(0.8 / (1 + GAMMA.ppf(GRID)))
    if always_on:
        comparison.mean("together", trace["together"], together)
        comparison.mean("subclusters", trace["subclusters"] / 2, expected_subclusters(NODES) / 2)
        return comparison
    sizes = np.arange(1, NODES + 1)  # the expected number of features of each size, from the beta process
    rates = special.comb(NODES, sizes) * special.beta(sizes - 0.2, NODES - sizes + 1.7)
    rates *= MASS.mean() / special.beta(0.8, 1.7)
    shared = MASS.mean() * 0.8 / 2.5
    comparison.ranks("mass", MASS.cdf(trace["mass"]))
    comparison.mean("features", trace["features"] / 4, rates.sum() / 4)
    comparison.mean("subclusters", trace["subclusters"] / 6, rates @ [*map(expected_subclusters, sizes)] / 6)
    for name in ("first node's", "last node's"):
        comparison.mean(name, trace[name] / 2, MASS.mean() / 2)
    comparison.mean("shared", trace["shared"], shared)
    comparison.mean("together", trace["together"], shared * together)
    return comparison


@pytest.mark.parametrize(
    ("directed", "always_on", "shared"), [(False, False, True), (True, False, False), (False, True, True)]
)
def test_the_chain_keeps_the_prior(directed, always_on, shared):
    trace = geweke(directed, always_on, shared)
    assert trace["error"].abs().max() < 1e-7
    compare(trace, always_on).assert_exact()


@pytest.mark.parametrize(
    ("alone", "directed", "always_on", "shared"),
    [
        ("births", True, False, False),
        ("splits", True, True, False),
        ("splits", True, False, False),
        ("trades", False, False, True),
    ],
)
def test_a_move_keeps_the_prior_of_another_model(alone, directed, always_on, shared):
    compare(geweke(directed, always_on, shared, alone=alone), always_on).assert_exact()


def ignore_incoming_links(sampler, signs, state, rng, move):
    show(sampler, np.array([signs[0], 0 * signs[1]]))
    return step(sampler, signs, state, rng, move)


def ignore_earlier_nodes(sampler, signs, state, rng, move):
    show(sampler, np.array([np.triu(signs[0]), signs[1]]))
    return step(sampler, signs, state, rng, move)


def forget_the_weights_prior(sampler, signs, state, rng, move):
    moved = step(sampler, signs, state._replace(link=state.link * [1, 100]), rng, move)
    return moved._replace(link=np.array([moved.link[0], state.link[1]]))


def favour_births(sampler, signs, state, rng, move):
    """The acceptance ratio is a third too high."""
    wrong = state._replace(buffet=state.buffet * [4 / 3, 1, 1])
    return step(sampler, signs, wrong, rng, move)._replace(buffet=state.buffet)


def favour_splits(sampler, signs, state, rng, move):
    wrong = state._replace(law_parameters=state.law_parameters * [1.5, 1])
    return step(sampler, signs, wrong, rng, move)._replace(law_parameters=state.law_parameters)


def drop_the_jacobian(sampler, signs, state, rng, move):
    """Dividing the scale's log-normal prior by the scale lowers its log mean by its log variance."""
    priors = sampler.problem.link_priors.copy()
    priors[1, 1] = 0.4 - 0.25**2
    vars(sampler)["problem"] = sampler.problem._replace(link_priors=priors)
    return step(sampler, signs, state, rng, move)


# For each move: whether links are directed, and its faults.
CONTROLS = {
    "nodes": (True, [ignore_incoming_links, ignore_earlier_nodes]),
    "births": (False, [favour_births]),
    "splits": (False, [favour_splits]),
    "trades": (True, [forget_the_weights_prior]),
    "stretch": (True, [drop_the_jacobian]),
}


@pytest.mark.parametrize("alone", ALONE)
def test_each_move_keeps_the_prior(alone):
    (directed, faults), always_on = CONTROLS[alone], alone in ("splits", "trades")

    def test(damage=step):
        return compare(geweke(directed, always_on, True, alone=alone, damage=damage), always_on)

    assert_twins(test, *({"damage": fault} for fault in faults))


@pytest.mark.parametrize("directed", [False, True])
def test_counting_in_bulk_changes_no_draw(directed):
    """With every feature wide, some or none, and more of them than fit in a word of bits."""
    model, rng = (
        pb.LatentAttributes(
            features=pb.IndianBuffet(10.0, 1.0, 0.0), directed=directed, scale=pb.priors.LogNormal(0, 0.3)
        ),
        np.random.default_rng(0),
    )
    truth = model._draw_state(40, rng)
    parameters = np.tile([1.0, 0.0], (len(truth.labels) + 1, 1))
    truth = truth._replace(law_parameters=parameters, buffet=np.array([10.0, 1.0, 0.0]))
    assert len(truth.labels) > 32
    matrix = np.where(
        rng.random((40, 40)) < 0.2, np.nan, rng.random((40, 40)) < special.expit(log_odds(truth))
    )
    counted = ~np.isnan(matrix) & (~np.eye(40, dtype=bool) if directed else ~np.tri(40, dtype=bool))
    sampler, ends = model.bind(np.where(counted, matrix, np.nan), "search"), []
    for bulk_cost in (1e9, 1.0, 1e-9):
        vars(sampler)["problem"] = sampler.problem._replace(tuning=Tuning(bulk_cost=bulk_cost))
        state, rng = truth, np.random.default_rng(1)
        for _ in range(5):
            state, _, likelihood = sampler.step(state, rng)
        exact = special.log_expit((2 * matrix - 1) * log_odds(state))[counted].sum()
        assert likelihood == pytest.approx(exact, abs=1e-7)
        ends.append(state)
    for end in ends[1:]:
        np.testing.assert_array_equal(end.labels, ends[0].labels)
        np.testing.assert_allclose(end.weights, ends[0].weights, atol=1e-7)
