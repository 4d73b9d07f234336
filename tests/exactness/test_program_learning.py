"""Geweke's joint test of programs: draw everything from the prior, data included, and the moves must keep it so.

Each program comes with its *residues*: every unknown's rank under its prior, given those before it; and surprises,
such as how many more blocks there are than its law expects. Under the joint prior all these are uncorrelated.
"""

import functools
import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.special import betainc, gammainc, ndtr

import paintbox as pb
from paintbox.models.programs import bound
from paintbox.models.programs.moves import sweep
from paintbox.models.programs.moves.walker import Walker
from paintbox.models.programs.replay import Replay
from paintbox.models.programs.structures import boxes, buffet
from paintbox.priors import Beta, Gamma, LogNormal, Normal, Uniform

from .harness import Swap, assert_twins
from .program_cases import compare_chains, tuning_for

ITEMS, CHAINS = 6, 400
STANDARD, POSITIVE, FRACTION, SPREAD = Normal(0, 1), Gamma(2, 1.5), Beta(2, 4), LogNormal(0, 0.6)
EXTRA = stats.binom(3, 0.5)


def positive(value):
    return gammainc(2, 1.5 * value)


def spread(value):
    return ndtr(np.log(value) / 0.6)


def firsts(blocks):
    """One item of each block."""
    return np.unique(blocks, return_index=True)[1]


def openings(blocks, concentration, discount=0.0):
    """How many more items open a block than the restaurant expects."""
    known = np.array([len(set(blocks[:item])) for item in range(1, len(blocks))])
    return (
        len(set(blocks))
        - 1
        - ((concentration + discount * known) / (concentration + np.arange(1, len(blocks)))).sum()
    )


def tied(m, y):
    law = pb.FactorialPaintbox(pb.PitmanYor(POSITIVE, FRACTION, shared=True), features=2)
    m.observe(
        "y", Normal(m.per_block("effect", m.partition("z", law, items=len(y)), STANDARD).sum(axis=1), 1), y
    )


def of_tied(values, seatings):
    (concentration, discount), blocks = seatings["z"]["boxes 1"][0], seatings["z"]["blocks"]
    ranks = {"concentration": positive(concentration), "discount": betainc(2, 4, discount)}
    ranks["noise"] = ndtr(values["y"] - values["effect"].sum(axis=1))
    return ranks, {f"blocks of {f}": openings(blocks[:, f], concentration, discount) for f in range(2)}


def hierarchy(m, y):
    z = m.partition("z", pb.DirichletProcess(m.sample("concentration", POSITIVE)), items=len(y))
    prior = Normal(m.sample("centre", STANDARD), m.sample("spread", SPREAD))
    m.observe("y", Normal(m.per_block("mean", z, prior), 0.5), y)


def of_hierarchy(values, seatings):
    blocks = seatings["z"]["blocks"][:, 0]
    return {
        "concentration": positive(values["concentration"]),
        "centre": ndtr(values["centre"]),
        "spread": spread(values["spread"]),
        "mean": ndtr((values["mean"][firsts(blocks)] - values["centre"]) / values["spread"]),
        "noise": ndtr((values["y"] - values["mean"]) / 0.5),
    }, {"blocks": openings(blocks, values["concentration"])}


def nested(m, y):
    law = pb.FragmentationChain([pb.DirichletProcess(0.5), pb.DirichletProcess(POSITIVE)])
    z = m.partition("z", law, items=len(y))
    prior = Normal(m.per_block("centre", z[0], STANDARD), m.per_block("spread", z[0], SPREAD))
    m.observe("y", Normal(m.per_block("mean", z[1], prior), 0.5), y)


def of_nested(values, seatings):
    parents, blocks = seatings["z"]["blocks"].T
    concentration = seatings["z"]["boxes 1"][parents[0], 0]  # of the first item's box
    return {
        "concentration": positive(concentration),
        "centre": ndtr(values["centre"][firsts(parents)]),
        "spread": spread(values["spread"][firsts(parents)]),
        "mean": ndtr((values["mean"] - values["centre"]) / values["spread"])[firsts(blocks)],
        "noise": ndtr((values["y"] - values["mean"]) / 0.5),
    }, {"parents": openings(parents, 0.5), "blocks": openings(blocks[parents == parents[0]], concentration)}


def features(m, y):
    z = m.partition("z", pb.IndianBuffet(m.sample("mass", POSITIVE), POSITIVE, FRACTION), items=len(y))
    m.observe("y", Normal(m.per_block("effect", z, Normal(0, m.sample("spread", SPREAD))).sum(axis=1), 1), y)


def of_features(values, seatings):
    (_, t, d), held = seatings["z"]["parameters"], seatings["z"]["blocks"] >= 0
    rates = np.cumprod([values["mass"], *((t + d + item) / (t + 1 + item) for item in range(ITEMS - 1))])
    before = held.cumsum(axis=0)[:-1]
    takings = (held[1:] - (before - d) / (t + np.arange(1, ITEMS)[:, None]))[before > 0].sum()
    return {
        "mass": positive(values["mass"]),
        "concentration": positive(t),
        "discount": betainc(2, 4, d),
        "spread": spread(values["spread"]),
        "effect": ndtr(values["effect"].sum(axis=0) / held.sum(axis=0) / values["spread"]),
        "noise": ndtr(values["y"] - values["effect"].sum(axis=1)),
    }, {"features": held.shape[1] - rates.sum(), "takings": takings}


def computed_laws(m, y):
    """Weights on a simplex, a whole number, and a function that closes over a value."""
    weights, rate = m.sample("weights", stats.dirichlet([0.8, 1.0, 1.5])), m.sample("rate", POSITIVE)
    laws = [
        pb.Paintbox(weights[:2]),
        pb.FiniteDirichlet(1 + int(m.sample("extra", EXTRA)), 1.0),
        pb.StickBreaking(lambda _, rng: 1 - rng.random() ** (1 / rate)),
    ]
    m.partition("z", pb.FactorialPaintbox(laws), items=len(y))
    m.observe("y", Normal(weights[0], 1), y)


def of_computed_laws(values, seatings):
    (first, second, _), blocks = values["weights"], seatings["z"]["blocks"].T
    pairs = ((blocks[..., None] == blocks[:, None]).sum(axis=(1, 2)) - ITEMS) / (ITEMS * (ITEMS - 1))
    return {
        "first": betainc(0.8, 2.5, first),
        "second": betainc(1.0, 1.5, second / (1 - first)),
        "rate": positive(values["rate"]),
    }, {
        "extra": values["extra"] - 1.5,
        "given": 4 * (pairs[0] - first**2 - second**2),
        "finite": 4 * (pairs[1] - 2 / (values["extra"] + 2)),
        "broken": openings(blocks[2], values["rate"]),
    }


def supports(m, y):
    """Each is the parent of the next: a positive value, one that it bounds, a simplex, and a fraction."""
    share = m.sample("share", Uniform(0, m.sample("bound", POSITIVE)))
    weights = m.sample("weights", stats.dirichlet(1 + share * np.array([1.0, 2.0, 3.0])))
    fraction = m.sample("fraction", Beta(1 + 5 * weights[0], 2))
    m.observe("y", Normal(np.array([share, share, *weights, fraction]), 0.3), y)


def of_supports(values, _):
    share, weights, fraction = values["share"], values["weights"], values["fraction"]
    return {
        "bound": positive(values["bound"]),
        "share": share / values["bound"],
        "first": betainc(1 + share, 2 + 5 * share, weights[0]),
        "second": betainc(1 + 2 * share, 1 + 3 * share, weights[1] / (1 - weights[0])),
        "fraction": betainc(1 + 5 * weights[0], 2, fraction),
        "noise": ndtr((values["y"] - [share, share, *weights, fraction]) / 0.3),
    }, {}


def arrays(m, y):
    """The entries of the first two can be judged apart. Those of the third cannot, and are moved in groups."""
    z = m.partition("z", pb.DirichletProcess(1.0), items=len(y))
    mean = m.per_block("mean", z, Normal(m.sample("centre", STANDARD, shape=2), 1), shape=2)
    m.observe("y", Normal(mean + m.sample("wide", STANDARD, shape=9).mean(), 0.7), y)


def of_arrays(values, seatings):
    return {
        "centre": ndtr(values["centre"]),
        "mean": ndtr(values["mean"] - values["centre"])[firsts(seatings["z"]["blocks"])],
        "wide": ndtr(values["wide"]),
        "noise": ndtr((values["y"] - values["mean"] - values["wide"].mean()) / 0.7),
    }, {}


PROGRAMS = {
    "tied": (pb.program(tied), of_tied),
    "hierarchy": (pb.program(hierarchy), of_hierarchy),
    "nested": (pb.program(nested), of_nested),
    "nested, singly": (pb.program(nested, itemwise=False), of_nested),
    "features": (pb.program(features), of_features),
    "computed laws": (pb.program(computed_laws), of_computed_laws),
    "supports": (pb.program(supports), of_supports),
    "arrays": (pb.program(arrays), of_arrays),
}


def sampler_of(name):
    return PROGRAMS[name][0].bind({"y": np.zeros((ITEMS, 2) if name == "arrays" else ITEMS)}, "search")


@functools.cache
def joint_draws(name, chains):
    """For each, a sampler that has its data, and a state."""
    sampler, rng = sampler_of(name), np.random.default_rng(0)
    drawn = [sampler.bound.forward(rng, simulating=True) for _ in range(chains)]
    states = [{"seatings": one.seatings, "scores": one.trace.scores} for one in drawn]
    samplers, tuned = (
        [sampler.observing({"y": one.trace.values["y"]}) for one in drawn],
        tuning_for(sampler, states[0]),
    )
    return [(own, state | tuned) for own, state in zip(samplers, states, strict=True)]


def statistics(ranks, surprises):
    """Each has expectation 0."""
    centred = {name: np.sqrt(12) * (np.ravel(rank) - 0.5) for name, rank in ranks.items()}
    found = {name: one.sum() / np.sqrt(max(len(one), 1)) for name, one in centred.items()} | surprises
    found |= {f"{a} with {b}": found[a] * found[b] for a, b in itertools.combinations(found, 2)}
    return found | {
        f"{name}: spread": (one**2 - 1).sum() / np.sqrt(max(len(one), 1)) for name, one in centred.items()
    }


def geweke(name, move, steps=1, chains=CHAINS):
    rng, residues, rows = np.random.default_rng(1), PROGRAMS[name][1], []
    for sampler, state in joint_draws(name, chains):
        walker = sampler.walker(state, rng)
        rows.append(statistics(*residues(walker.trace.values, walker.seatings)))
        with np.errstate(all="ignore"):
            for _ in range(steps):
                move(walker)
        rows.append(statistics(*residues(walker.trace.values, walker.seatings)))
    traces = {key: np.reshape([row[key] for row in rows], (chains, 2)) for key in rows[0]}
    return compare_chains(traces, dict.fromkeys(traces, 0.0))


@pytest.mark.parametrize("name", ["hierarchy", "nested", "features"])
def test_the_default_schedule(name):
    geweke(name, sweep.sweep).assert_exact()


@pytest.mark.parametrize(
    ("name", "move"),
    [
        ("tied", sweep.reseat_items),
        ("nested, singly", sweep.step_parents),
        ("supports", sweep.step_values),
        ("arrays", sweep.step_values),
    ],
)
def test_a_move_alone(name, move):
    geweke(name, move).assert_exact()


def test_the_programs_reach_the_moves_that_they_are_meant_to():
    strategies = {name: sampler_of(name).strategy for name in ("nested", "nested, singly", "arrays")}
    assert strategies["nested"].children == {"centre": ["mean"], "spread": ["mean"]}
    assert strategies["nested"].axes and not strategies["nested, singly"].axes
    assert set(strategies["arrays"].cellwise) == {"centre", "mean"} and strategies["arrays"].batched


class CountsItems(Replay):
    """A block's value is counted once for each of its items, as evidence of its prior's parameters."""

    def _hold(self, statement, prior, blocks):
        values = super()._hold(statement, prior, blocks)
        self._trace.held[statement.name] *= np.bincount(blocks)[blocks]
        return values


class ForgetsChildren(Replay):
    def _hold(self, statement, prior, blocks):
        values = super()._hold(statement, prior, blocks)
        self._trace.held[statement.name] *= self._trace.held[statement.name] < -1e20  # but for their support
        return values


def replayed_by(broken):
    return Swap(bound, "Replay", lambda _, *arguments, **options: broken(*arguments, **options))


@pytest.mark.parametrize("name", ["hierarchy", "nested"])
def test_the_hyperparameters_of_a_per_block_prior(name):
    assert_twins(lambda: geweke(name, sweep.step_parents, 3, 1000), replayed_by(CountsItems))


def test_parents_of_values_with_every_support():
    assert_twins(lambda: geweke("supports", sweep.step_parents), replayed_by(ForgetsChildren))


def test_values_that_a_law_is_computed_from():
    def test(law_gain=Walker.law_gain):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Walker, "law_gain", law_gain)
            return geweke("computed laws", sweep.step_values)

    assert_twins(test, {"law_gain": lambda *_: 0.0})


def counted_thrice(exact, law, parameters, sizes, rng):
    exact(law, parameters, np.tile(sizes, (3, 1)), rng)


def of_too_many_items(exact, priors, parameters, counts, items, rng):
    exact(priors, parameters, counts, 6 * items, rng)


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("tied", Swap(boxes, "step_law", counted_thrice)),
        ("nested", Swap(boxes, "step_law", counted_thrice)),
        ("features", Swap(buffet, "step_buffet", of_too_many_items)),
    ],
)
def test_parameters_that_have_priors_in_the_law(name, fault):
    assert_twins(lambda: geweke(name, sweep.learn_laws, 3), fault)
