"""The settings of Multiview's proofs, and the translation between the oracle's worlds and the kernels' states."""

import dataclasses
import functools

import numpy as np
import pandas as pd

import paintbox as pb
from paintbox.families import Category, Count, Real
from paintbox.models.crosscat.sweeping import sweep
from paintbox.priors import Gamma, LogNormal, LogUniform, Normal, Prior, Uniform, pack
from paintbox.samplers.crosscat.state import FactorPrior, State
from paintbox.samplers.likelihoods.layout import SOURCE, UPPER

from . import factor_oracle
from .cases import distribution, parameters_of
from .factor_oracle import LEVELS, World
from .factor_statistics import statistics

PITMAN_YOR, CAPPED, GNEDIN = pb.PitmanYor(0.6, 0.25), pb.FiniteDirichlet(3, 0.7), pb.Gnedin(0.6)
DEFINITIONS = {
    pb.PitmanYor: factor_oracle.pitman_yor,
    pb.FiniteDirichlet: factor_oracle.finite_dirichlet,
    pb.Gnedin: factor_oracle.gnedin,
}
FAMILIES = {
    "normal": Real(
        mean=Normal(0.4, 0.5), strength=LogUniform(0.2, 2), shape=Uniform(2, 6), variance=LogNormal(-1, 0.6)
    ),
    "count": Count(shape=Uniform(1, 4), mean=Gamma(4, 2)),
    "category": Category(concentration=LogUniform(0.4, 3), levels=LEVELS),
}
KINDS = ("category", "normal", "normal", "count", "normal", "normal")
# These columns are seen only as bins, but for values in the third bin, which are exact.
EDGES = {2: np.array([-np.inf, -0.7, 0.3, 1.5, np.inf]), 5: np.array([-np.inf, 0.2, np.inf])}
MISSING = 0.15
SCALE, TAILS = LogNormal(-0.4, 0.5), LogUniform(2.5, 15)


@dataclasses.dataclass(frozen=True)
class Setting:
    """Priors under which factors, weights and clusters all matter in a table of a few rows."""

    law: object = PITMAN_YOR
    rows: int = 7
    cases: int = 1_500
    scale: Prior = SCALE
    tails: Prior = TAILS
    fewest: int = 0
    most: int = 3
    log_odds: float = 0.3
    kinds: tuple = KINDS

    but = dataclasses.replace

    @functools.cached_property
    def prior(self):
        return factor_oracle.Prior(
            DEFINITIONS[type(self.law)](*parameters_of(self.law)),
            self.kinds,
            {kind: parameters_of(FAMILIES[kind]) for kind in dict.fromkeys(self.kinds)},
            distribution(self.scale),
            distribution(self.tails),
            self.fewest,
            self.most,
            self.log_odds,
        )

    @property
    def factor_prior(self):
        packed = (np.array(pack(prior), float) for prior in (self.scale, self.tails))
        return FactorPrior(self.fewest, self.most, self.log_odds, *packed)


def model_of(setting):
    types = {f"x{column}": FAMILIES[kind] for column, kind in enumerate(setting.kinds)}
    return pb.Multiview(rows=setting.law, columns=setting.law, types=types)


@functools.cache
def sampler_of(setting):
    """On a table that only stands in for the cases' own."""
    model = model_of(setting)
    table = pd.DataFrame({name: np.arange(setting.rows) % LEVELS for name in model.types})
    return model.bind(table, "together")


def with_missing_cells(world, rng):
    return world.but(values=np.where(rng.random(world.values.shape) < MISSING, np.nan, world.values))


@functools.cache
def from_the_prior(setting):
    """Exact draws of states with their data, and their statistics."""
    rng, prior = np.random.default_rng(0), setting.prior
    world = with_missing_cells(factor_oracle.draw_world(prior, setting.cases, setting.rows, rng), rng)
    return world, statistics(prior, world)


def bounds_of(values):
    low, high = values.copy(), values.copy()
    for column in EDGES.keys() & range(values.shape[1]):
        edges, own = EDGES[column], values[:, column]
        above = np.searchsorted(edges, np.nan_to_num(own))
        binned = ~np.isnan(own) & (above != 3)
        low[:, column][binned], high[:, column][binned] = edges[above - 1][binned], edges[above][binned]
    return low, high


def packed(setting, world):
    """Each case's problem and state."""
    problem, normal = sampler_of(setting).problem, setting.prior.normal
    layout, (low, high) = problem.data.layout.copy(), bounds_of(world.values)
    widths = np.array([1 + (column in EDGES) for column in range(len(layout))])
    layout[:, SOURCE], layout[:, UPPER] = widths.cumsum() - widths, widths.cumsum() - 1
    cells = np.empty((len(low), widths.sum(), setting.rows), np.float32)
    cells[:, layout[:, SOURCE]], cells[:, layout[:, UPPER]] = low, high
    problem = problem._replace(factors=setting.factor_prior)
    residuals = world.values[:, normal] - world.loadings @ world.factors
    latent = np.concatenate([world.weights[:, None], residuals, world.factors], axis=1, dtype=np.float32)
    labels = np.zeros(world.labels.shape, np.int32)
    np.put_along_axis(labels, world.views[..., None], world.labels, axis=1)
    parameters = np.tile(np.array(setting.law._parameters, float), (len(layout), 1))
    counts = zip(world.views.max(axis=1) + 1, np.count_nonzero(world.scales, axis=1), strict=True)
    for case, (views, factors) in enumerate(counts):
        state = State(
            world.views[case], labels[case, :views], parameters[:views], parameters[0], world.hypers[case],
            latent[case, : 1 + len(normal) + factors], world.loadings[case, :, :factors],
            world.scales[case, :factors], world.tails[case : case + 1],
        )  # fmt: skip
        yield problem._replace(data=problem.data._replace(cells=cells[case], layout=layout)), state


def moved(setting, world, schedule, sweeps, rng):
    """The world after some sweeps. All but its weights, factors and values is read from the last kept draw."""
    sampler, normal = sampler_of(setting), setting.prior.normal
    after = World(*(np.zeros_like(field) for field in vars(world).values()))
    shape = len(world.views), len(normal), setting.rows
    after, residuals = after.but(means=np.zeros(shape), variances=np.ones(shape)), np.zeros(shape)
    for case, (problem, state) in enumerate(packed(setting, world)):
        state, _, (kept,) = sweep(problem, state, schedule, sweeps, rng, first_kept=sweeps - 1)
        draw = sampler._draw(kept)
        factors, clusters = draw.loadings.shape[1], draw.means.shape[1]
        after.views[case], after.labels[case] = draw.views, draw.labels[draw.views]
        after.hypers[case], after.tails[case] = draw.hypers, draw.tails[0]
        after.scales[case, :factors], after.loadings[case, :, :factors] = kept.scales, draw.loadings
        after.means[case, :, :clusters], after.variances[case, :, :clusters] = draw.means, draw.variances
        after.weights[case], residuals[case] = state.latent[0], state.latent[1 : 1 + len(normal)]
        after.factors[case, :factors] = state.latent[1 + len(normal) :]

    after.values[:] = world.values
    after.values[:, normal] = residuals + after.loadings @ after.factors
    (low, high), seen = bounds_of(world.values), ~np.isnan(world.values)
    assert (np.isnan(after.values) != seen).all(), "a missing cell was filled, or a value was lost"
    assert abs(after.values - after.values.clip(low, high))[seen].max() < 1e-3, "a value has left its cell"
    return after
