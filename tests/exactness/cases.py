"""The table and laws of the proofs, and their translation from the library's options to the oracle's."""

import dataclasses
import functools
import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import paintbox as pb
from paintbox.extend import Budget
from paintbox.families import Category, Count, Positive, Real
from paintbox.models.crosscat.sweeping import sweep

from . import oracle
from .harness import Comparison

# To prove another law, add an instance to LAWS, and to DEFINITIONS a function of block sizes and its fields.
LAWS = [
    pb.DirichletProcess(1.5),
    pb.PitmanYor(0.4, 0.35),
    pb.FiniteDirichlet(4, 0.7),
    pb.Gnedin(0.8),  # a smaller gamma has a second mode, of all rows alone, that single moves seldom reach
    pb.MixtureOfFiniteMixtures([0, 0.4, 0, 0, 0.6], 0.6),
]
DEFINITIONS = {
    pb.DirichletProcess: oracle.pitman_yor,
    pb.PitmanYor: oracle.pitman_yor,
    pb.Gnedin: oracle.gnedin,
}
each_law = pytest.mark.parametrize("law", LAWS, ids=repr)

PRIORS = {
    pb.priors.Gamma: lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    pb.priors.Beta: stats.beta,
    pb.priors.Normal: stats.norm,
    pb.priors.LogNormal: lambda mu, sigma: stats.lognorm(sigma, scale=np.exp(mu)),
    pb.priors.Uniform: lambda low, high: stats.uniform(low, high - low),
    pb.priors.LogUniform: stats.loguniform,
}

# Two clusterings compete, so that neither the views nor the clusters are certain.
TABLE = pd.DataFrame(
    {
        "real": [-1.2, -0.9, np.nan, 1.0, 1.3, 0.2],
        "positive": [0.5, 6.0, 0.7, 5.0, np.nan, 9.0],
        "count": [0, 1, 2, 7, 9, np.nan],
        "category": [0, 1, 0, np.nan, 2, 1],
    }
)
TYPES = {
    "real": Real(mean=0.2, strength=0.15, shape=2.0, variance=0.12),
    "positive": Positive(mean=-0.1, strength=0.3, shape=1.3, variance=0.2),
    "count": Count(shape=0.8, mean=3.0),
    "category": Category(concentration=0.25, levels=4),
}


def model_of(law, types=TYPES, **options):
    return pb.CrossCat(**{"rows": law, "columns": law, "types": types, **options})


def distribution(parameter):
    """A number as it is, and a prior as SciPy's distribution."""
    known = PRIORS.get(type(parameter))
    return known(*dataclasses.astuple(parameter)) if known else parameter


def parameters_of(law_or_family):
    names = [field.name for field in dataclasses.fields(law_or_family)]
    return [distribution(getattr(law_or_family, name)) for name in names if name not in ("shared", "levels")]


@functools.cache
def law_factor(law, items):
    if isinstance(law, pb.MixtureOfFiniteMixtures):
        definition = functools.partial(oracle.finite_mixture, prior=law.blocks)
        return oracle.law_factor(definition, [law.concentration], items)
    if isinstance(law, pb.FiniteDirichlet):  # a chain's state holds the concentration first
        return oracle.law_factor(oracle.finite_dirichlet, parameters_of(law)[::-1], items)
    return oracle.law_factor(DEFINITIONS[type(law)], parameters_of(law), items)


@functools.cache
def column_factor(name, family):
    cells, parameters = TABLE[name].to_numpy(), parameters_of(family)
    if family == Category():  # three levels and an unseen one, with the shares that the family documents
        counts = np.bincount(cells[~np.isnan(cells)].astype(int))
        unseen = ((counts == 1).sum() + 0.5) / (counts.sum() + 1)
        shares = [*(1 - unseen) * (counts + 0.5) / (counts + 0.5).sum(), unseen]
        likelihood = functools.partial(oracle.categorical, shares=shares)
        return oracle.column_factor(likelihood, [stats.loguniform(0.03, 30)], cells)
    if isinstance(family, Category):
        likelihood = functools.partial(oracle.categorical, shares=[1] * len(family.levels))
        return oracle.column_factor(likelihood, parameters, cells)
    if isinstance(family, Count):
        return oracle.column_factor(oracle.poisson, parameters, cells)
    cells = np.log(cells) if isinstance(family, Positive) else cells
    return oracle.column_factor(oracle.normal, parameters, (cells - np.nanmean(cells)) / np.nanstd(cells))


def posterior_of(model, allowed=lambda views: True):
    """The posterior given the columns of TABLE that the model declares. `allowed` selects groupings."""
    columns = [column_factor(name, family) for name, family in model.types.items()]
    return _combine(model, columns, len(TABLE), allowed)


def prior_of(model, rows, allowed=lambda views: True):
    blank = oracle.column_factor(None, [], np.full(rows, np.nan))
    return _combine(model, [blank] * len(model.types), rows, allowed)


def _combine(model, columns, rows, allowed):
    laws = law_factor(model.rows, rows), law_factor(model.columns, len(columns))
    return oracle.Posterior(columns, *laws, shared=model.rows.shared, allowed=allowed)


@dataclasses.dataclass
class Chain:
    """Kept draws: `views` is (draws, columns), and `clusters` is (draws, columns, rows)."""

    views: np.ndarray
    clusters: np.ndarray
    states: list = ()
    traces: np.ndarray = None

    @classmethod
    def of(cls, states, units=slice(None), traces=None):
        views = np.array([state.views for state in states])[:, units]
        counts = views.max(axis=1) + 1
        stacked = np.concatenate([state.labels for state in states])
        return cls(views, stacked[views + (counts.cumsum() - counts)[:, None]], states, traces)


def run(model, schedule=None, *, draws=10_000, stride=2, start="together", seed=0):
    """A chain on the columns of TABLE that the model declares, by default with every move."""
    sampler, rng = model.bind(TABLE[list(model.types)], start), np.random.default_rng(seed)
    state = sampler.start(rng, Budget())
    return run_from(sampler, sampler.problem, state, schedule or sampler.schedule, draws, stride, rng)


def run_from(sampler, problem, state, schedule, draws, stride, rng):
    state = sweep(problem, state, schedule, 500, rng)[0]
    _, traces, kept = sweep(problem, state, schedule, draws * stride, rng, first_kept=0, stride=stride)
    return Chain.of(kept, sampler.grouping.units, traces[::stride])


def compare(chain, posterior, *, independent=False):
    """Each grouping; and for each column its likeliest clusterings, their sizes and every pair of rows."""
    comparison, columns, rows = Comparison(independent=independent), *chain.clusters.shape[1:]
    groupings, clusterings = oracle.partitions(columns), oracle.partitions(rows)
    grouping, blocks = oracle.positions(chain.views), clusterings.max(axis=1) + 1
    for y, probability in enumerate(posterior.groupings):
        comparison.event(f"views {groupings[y]}", grouping == y, probability)
    counts = groupings.max(axis=1) + 1
    comparison.mean("views per column", counts[grouping] / columns, posterior.groupings @ counts / columns)

    events = {f"{count} clusters": blocks == count for count in range(1, rows + 1)}
    for a, b in itertools.combinations(range(rows), 2):
        events[f"rows {a} and {b} together"] = clusterings[:, a] == clusterings[:, b]
    for column, exact in enumerate(posterior.clusterings):
        drawn, name = oracle.positions(chain.clusters[:, column]), f"column {column}"
        likeliest = {f"clusters {clusterings[z]}": np.arange(len(exact)) == z for z in np.argsort(-exact)[:5]}
        for label, holds in (events | likeliest).items():
            comparison.event(f"{name}: {label}", holds[drawn], exact @ holds)
        comparison.mean(f"{name}: clusters per row", blocks[drawn] / rows, exact @ blocks / rows)
        alone = (groupings == groupings[:, [column]]).sum(axis=1) == 1
        both = alone @ posterior.joint[:, column] @ blocks / rows
        if both > 0.01:
            comparison.mean(f"{name}: the same, if alone", alone[grouping] * blocks[drawn] / rows, both)
    return comparison


def compare_parameters(comparison, chain, posterior):
    """Add every learned parameter; of the row law's, those in the first column's view."""

    def add(name, factor, nodes, values):
        for which, prior in factor.learned.items():
            ranks = factor.ranks[which]
            comparison.ranks(f"{name} {which}", prior.cdf(values[:, which]), nodes @ ranks, nodes @ ranks**2)

    states, law = chain.states, posterior.column_law
    add(
        "column law",
        law,
        law.nodes_given(posterior.groupings),
        np.array([s.column_parameters for s in states]),
    )
    own = np.array([state.row_parameters[state.views[0]] for state in states])
    add("row law", posterior.row_law, posterior.row_nodes, own)
    hypers = np.array([state.hypers for state in states])
    for c, factor in enumerate(posterior.columns):
        add(f"column {c}, hyperparameter", factor, factor.nodes_given(posterior.clusterings[c]), hypers[:, c])
    return comparison
