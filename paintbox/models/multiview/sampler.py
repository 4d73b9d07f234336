"""Multiview bound to a table: CrossCat's sampler, with its normal primitives modelling residuals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paintbox.core.checks import check_array, check_numbers
from paintbox.core.packing import first_hypers, first_latent, pack_priors
from paintbox.families.primitives import Primitive
from paintbox.inference.sampler import Budget, Cost
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.search import SETTLING_SWEEPS
from paintbox.models.crosscat.state import Draw
from paintbox.models.crosscat.sweeping import default_schedule, sweep
from paintbox.models.multiview import first_states, priors, search
from paintbox.models.multiview.known_rows import KnownRows
from paintbox.models.multiview.state import FactorDraw
from paintbox.samplers.arrays import Cells, Floats
from paintbox.samplers.crosscat import sweep as kernel
from paintbox.samplers.crosscat.state import FactorPrior, Problem, State
from paintbox.samplers.likelihoods.layout import (
    LATENT,
    WIDTH,
    make_weighted,
    weighted_mask,
)
from paintbox.segments.links import Links
from paintbox.storage.archive import require
from paintbox.storage.registry import register
from paintbox.tables import EncodedTable

register(FactorDraw, tag="multiview.draw")

# Less than CrossCat's: where these chains disagree it is on clusters within segments, and more sweeps seldom help.
_EFFORT = 0.15
# A share of the variance. Factors far below it come and go, and change no answer, but ranks would magnify them.
_NEGLIGIBLE = 0.005


@dataclass(frozen=True, eq=False)
class MultiviewSampler(CrossCatSampler):
    factors: int | None = None
    known: KnownRows | None = None

    def __post_init__(self) -> None:
        priors.factor_prior(self.factors, self.table.primitives)  # refuses too many factors, before any work

    @cached_property
    def primitives(self) -> tuple[Primitive, ...]:
        return (*map(priors.under_factors, self.table.primitives), *getattr(self.known, "primitives", ()))

    @property
    def links(self) -> Links | None:
        return None if self.known is None else self.known.links

    @cached_property
    def weighted(self) -> int:
        """The number of primitives that take part in the factors. With none, the model is CrossCat."""
        return sum(primitive._takes_factors for primitive in self.primitives)

    @cached_property
    def _prior(self) -> FactorPrior:
        return priors.factor_prior(self.factors, self.table.primitives)

    @cached_property
    def problem(self) -> Problem:
        plain = self._plain.problem if self.known is None else self.known.added_to(self._plain.problem)
        layout, normal = plain.data.layout.copy(), np.flatnonzero([p._takes_factors for p in self.primitives])
        make_weighted(layout, normal)
        layout[normal, LATENT] = 1 + np.arange(self.weighted)
        return plain._replace(
            data=plain.data._replace(layout=layout), priors=pack_priors(self.primitives), factors=self._prior
        )

    @cached_property
    def schedule(self) -> kernel.Schedule:
        """Splits that carry the factors earn most effective draws for their time. The search tries fewer."""
        usual = default_schedule(self.problem, not self.grouping.fixed)
        return usual._replace(factors=usual.factors._replace(jumps=2.5 * usual.factors.jumps))

    @cached_property
    def _plain(self) -> CrossCatSampler:
        return CrossCatSampler(self.table, self.row_law, self.column_law, self.grouping, self.beginning)

    @cached_property
    def _traced(self) -> dict[str, int]:
        """The number of factors is left out: it counts those that are too small to matter."""
        own = {"tails": kernel.TAILS, "shared_variance": kernel.SHARED_VARIANCE}
        return self._plain._traced | (own if self.weighted else {})

    def start(self, rng: np.random.Generator, budget: Budget) -> State:
        if self.beginning == "variational":
            return self.adopt(
                self.problem, self._plain.start(rng, Budget(budget.out_of_time)), self.table, rng
            )
        return super().start(rng, budget._replace(patience=_EFFORT * budget.patience))

    def advance(
        self, state: State, sweeps: int, first_kept: int, stride: int, rng: np.random.Generator
    ) -> tuple[State, Floats, list[Draw]]:
        state, traces, kept = super().advance(state, sweeps, first_kept, stride, rng)
        if self.known is not None:
            for draw in kept:
                self.known.check(draw.labels[0].astype(np.int64))
        if self.weighted:
            shared = traces[:, self.trace_names.index("shared_variance")]
            shared[shared < _NEGLIGIBLE] = 0.0
        return state, traces, kept

    def blank(self, state: State) -> State:
        return first_states.without_rows(self.problem, state) if self.weighted else state

    def with_prior_extras(self, state: State, rng: np.random.Generator) -> State:
        if not self.weighted:
            return state
        scales, tails = priors.draw_scales_and_tails(self._prior, rng)
        return state._replace(
            latent=np.zeros((1 + self.weighted + len(scales), 0), np.float32),
            loadings=scales * rng.standard_normal((self.weighted, len(scales))),
            scales=scales,
            tails=np.array([tails]),
        )

    def explore(self, problem: Problem, state: State, rng: np.random.Generator, budget: Budget) -> State:
        state = super().explore(problem, state, rng, budget)
        return search.explore(self, problem, state, rng, budget) if self.weighted else state

    def new_latent(self, problem: Problem, state: State) -> Cells:
        return (
            first_states.new_latent(problem, state) if self.weighted else super().new_latent(problem, state)
        )

    def adopt(self, problem: Problem, state: State, old: EncodedTable, rng: np.random.Generator) -> State:
        if not self.weighted:
            return super().adopt(problem, state._replace(**State._field_defaults), old, rng)
        state = state._replace(hypers=first_hypers(self.primitives, rng))
        state = first_states.fitted_to(problem, state, first_latent(problem.data), rng)
        return sweep(problem, state, search.FROZEN, 4 * SETTLING_SWEEPS, rng)[0]

    def cost(self, state: State) -> Cost:
        (views, rows), factors = state.labels.shape, len(state.scales)
        layout, clusters = self.problem.data.layout, int(state.labels.max()) + 1
        plain = super().cost(state)
        per_cell = 12 + factors * (1.5 + 0.1 * factors) + (factors > 0) * (20 + clusters) * min(views, 2)
        per_row = 60 + factors * (20 + 2 * factors) + 10 * clusters * (factors > 0)
        parameters = 8 * self.weighted * (factors + 2 * clusters)
        work = plain.sweep + rows * (self.weighted * per_cell + per_row)
        if factors:  # the rows' move with factors draws the other primitives' parameters once more
            work += 80 * clusters * layout[~weighted_mask(self.problem.data), WIDTH].sum()
            work += 120 * self.schedule.factors.jumps * rows * (len(layout) + factors) / min(clusters, 8)
        return Cost(work, plain.draw - state.latent.nbytes + parameters, _EFFORT)

    def check_extras(self, state: State, kept: Sequence[Draw]) -> None:
        rows, count, factors = len(self.table.frame), self.weighted, len(state.scales)
        check_array("latent values", state.latent, ((count > 0) + count + factors, rows), np.float32)
        check_numbers("loadings", state.loadings, (count, factors))
        check_numbers("factors' scales", state.scales, (factors,), positive=True)
        check_numbers("degrees of freedom", state.tails, (int(count > 0),), positive=True)
        require(self._prior.fewest <= factors <= self._prior.most, "its number of factors is out of range")
        require(
            not np.isinf(state.latent).any() and (state.latent[:1] > 0).all(), "a latent value is impossible"
        )
        for draw in kept:
            require(isinstance(draw, FactorDraw), "its draws are not those of Multiview")
            assert isinstance(draw, FactorDraw)
            shape = count, int(draw.labels.max()) + 1
            check_numbers("loadings", draw.loadings, (count, *draw.loadings.shape[-1:]))
            check_numbers("clusters' means", draw.means, shape)
            check_numbers("clusters' variances", draw.variances, shape, positive=True)
            check_numbers("degrees of freedom", draw.tails, (1,), positive=True)

    def _draw(self, kept: State) -> FactorDraw:
        normals = kept.normals.T if self.weighted else np.zeros((0, int(kept.labels.max()) + 1))
        means, precisions = normals[: self.weighted].copy(), normals[self.weighted :]
        tails = kept.tails if self.weighted else np.array(priors.TAILS.support[1:])
        views, variances = kept.views[self.grouping.units], np.ascontiguousarray(1 / precisions)
        return FactorDraw.of(kept, views=views, means=means, variances=variances, tails=tails)
