"""The mean-field approximation, its bound, and the updates that concern all views.

The sticks and the clusters' parameters are always at their optimum, so they appear only integrated out. A
column's parameters are conditioned on its view: every view keeps a fit of every column, to which it can return.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import entr, softmax

from paintbox.core.packing import first_latent
from paintbox.families.primitives import Primitive
from paintbox.models.crosscat.variational.likelihoods import Block, make_blocks
from paintbox.models.crosscat.variational.mixture import Mixture
from paintbox.models.crosscat.variational.sticks import expected_log_weights, log_sticks
from paintbox.models.crosscat.variational.tuning import improve, penalty
from paintbox.samplers.arrays import Bools, Cells, Floats, Ints
from paintbox.samplers.crosscat.state import Problem
from paintbox.samplers.likelihoods.layout import HYPERPARAMETERS, LATENT, SOURCE, UNIT

_NEGLIGIBLE = 1e-13  # a column with less chance than this of being in a view is left out of its updates


@dataclass(frozen=True)
class Target:
    """A problem, or some of its rows, in the form that the updates take. Restarts share it."""

    problem: Problem
    values: Cells  # (primitives, rows)
    blocks: list[Block]
    max_views: int
    max_clusters: int

    @classmethod
    def build(cls, problem: Problem, max_views: int, max_clusters: int) -> "Target":
        """A latent value is held at the middle of its interval, which is fit only for starting a chain."""
        data = problem.data
        values = data.cells[data.layout[:, SOURCE]]
        values[data.layout[:, LATENT] >= 0] = first_latent(data)
        return cls(problem, values, make_blocks(data, values), max_views, max_clusters)

    def of_rows(self, rows: Ints) -> "Target":
        values = self.values[:, rows]
        return replace(self, values=values, blocks=make_blocks(self.problem.data, values))

    @property
    def units(self) -> Ints:
        """Each primitive's unit."""
        return self.problem.data.layout[:, UNIT]

    @property
    def tolerance(self) -> float:
        """The gain in one view's bound that is not worth another step."""
        return 0.005 + 1e-5 * int(self.values.shape[1])

    def view(self, chances: Floats, law: Floats) -> "View":
        statistics = [block.tally(chances) for block in self.blocks]
        return View(chances, chances.sum(axis=1), float(entr(chances).sum()), statistics, law)

    def evidence(self, view: "View", hypers: Floats) -> Floats:
        """Each unit's bound on its log likelihood, were it in this view."""
        total = np.zeros(len(self.problem.unit_sizes))
        for block, statistics in zip(self.blocks, view.statistics, strict=True):
            terms = block.primitive._slot_log_marginal(statistics, block.parameters(hypers)).sum(axis=0)
            total += np.bincount(self.units[block.owners], terms, len(total))
        return total


@dataclass(frozen=True)
class View:
    chances: Floats  # (clusters, rows)
    sizes: Floats
    entropy: float
    statistics: list[Floats]  # of every block of the table
    law: Floats  # concentration and discount

    @property
    def clusters(self) -> int:
        """How many are in use. One that is all but empty stays, since it adds a little to the bound."""
        return int(np.count_nonzero(self.sizes > 0.5))

    @cached_property
    def cost(self) -> float:
        """The divergence of its clustering from the prior."""
        return -float(log_sticks(self.sizes, *self.law)) - self.entropy


@dataclass(frozen=True)
class Field:
    """`membership` is the chance of each unit being in each view. A unit that must keep apart is sure of its view."""

    target: Target
    membership: Floats  # (units, views)
    views: tuple[View, ...]
    hypers: Floats
    law: Floats  # the columns'

    @cached_property
    def evidence(self) -> Floats:
        return np.column_stack([self.target.evidence(view, self.hypers) for view in self.views])

    @cached_property
    def bound(self) -> float:
        """At most the log evidence given the learned parameters, less the Poisson cells' log x!."""
        problem = self.target.problem
        laws = np.array([view.law for view in self.views])[: 1 if problem.row_law.shared else None]
        return float(
            (self.membership * self.evidence + entr(self.membership)).sum()
            + log_sticks(problem.unit_sizes @ self.membership, *self.law)
            - sum(view.cost for view in self.views)
            + penalty(problem.priors, self.hypers).sum()
            + penalty(problem.row_law.priors, laws).sum()
            + penalty(problem.column_law.priors, self.law).sum()
        )

    def mixture(self, view: int) -> Mixture:
        weights = self.membership[self.target.units, view]
        return Mixture(self.target.blocks, weights, self.hypers, self.views[view].law)

    def with_chances(self, view: int, chances: Floats) -> "Field":
        views = list(self.views)
        views[view] = self.target.view(chances, views[view].law)
        return replace(self, views=tuple(views))

    def with_membership(self, membership: Floats) -> "Field":
        """Views that are left empty go back to the prior, which costs nothing."""
        used = np.flatnonzero(membership.any(axis=0))
        views = tuple(self.views[view] for view in used)
        new = replace(self, membership=membership[:, used], views=views)
        if "evidence" in vars(self):  # it does not depend on the membership, so is kept
            vars(new)["evidence"] = self.evidence[:, used]
        return new


def move_columns(field: Field, closed: int | None = None) -> Field:
    """The best membership given the rest, in any view but `closed`; or no change, if that cannot be done."""
    problem = field.target.problem
    weights = expected_log_weights(problem.unit_sizes @ field.membership, *field.law)
    logs = field.evidence + problem.unit_sizes[:, None] * weights
    if closed is not None:
        logs[:, closed] = -np.inf
    membership = softmax(logs, axis=1)
    membership[membership < _NEGLIGIBLE] = 0.0
    places = field.membership.argmax(axis=1)
    for unit in np.unique(problem.apart):
        pairs = problem.apart[(problem.apart == unit).any(axis=1)]
        logs[unit, places[pairs[pairs != unit]]] = -np.inf
        if np.isneginf(logs[unit]).all():
            return field
        places[unit] = logs[unit].argmax()
        membership[unit] = np.arange(len(field.views)) == places[unit]
    return field.with_membership(membership / membership.sum(axis=1, keepdims=True))


def learn_hypers(field: Field, units: Bools | None = None, passes: int = 1) -> Field:
    """Raise the bound in each learned hyperparameter of these units, by default all."""
    target, hypers = field.target, field.hypers.copy()
    membership = field.membership if units is None else field.membership * units[:, None]
    holders = np.repeat(np.arange(len(field.views)), [len(view.sizes) for view in field.views])
    for number, block in enumerate(target.blocks):
        weights = membership[target.units[block.owners]][:, holders]
        slots, clusters = np.nonzero(weights)
        if not len(slots):
            continue
        statistics = np.hstack([view.statistics[number] for view in field.views])[:, clusters, slots]
        owners, firsts, places = np.unique(block.owners[slots], return_index=True, return_inverse=True)
        terms = _Terms(block.primitive, statistics, weights[slots, clusters], firsts, places)
        for which in list(range(HYPERPARAMETERS)) * passes:
            gain = partial(terms.gain, list(block.parameters(hypers)[:, slots]), which)
            hypers[owners, which] = improve(target.problem.priors[owners, which], hypers[owners, which], gain)
    return replace(field, hypers=hypers)


@dataclass(frozen=True)
class _Terms:
    """The pairs of a slot and a cluster that count in the bound, sorted by primitive."""

    primitive: type[Primitive]
    statistics: Floats
    weights: Floats
    firsts: Ints  # each primitive's first pair
    places: Ints  # each pair's primitive

    def gain(self, parameters: list[Floats], which: int, values: Floats) -> Floats:
        tried = [*parameters[:which], values[:, self.places], *parameters[which + 1 :]]
        terms = self.primitive._slot_log_marginal(self.statistics, tried) * self.weights
        return np.asarray(np.add.reduceat(terms, self.firsts, axis=1))


def learn_laws(field: Field) -> Field:
    """Raise the bound in the learned concentrations and discounts."""
    problem = field.target.problem
    sizes = np.zeros((len(field.views), max(len(view.sizes) for view in field.views)))
    for row, view in zip(sizes, field.views, strict=True):
        row[: len(view.sizes)] = view.sizes
    laws = np.array([view.law for view in field.views])
    if problem.row_law.shared:
        laws[:] = _learn_law(problem.row_law.priors, laws[:1], sizes[None])
    else:
        laws = _learn_law(problem.row_law.priors, laws, sizes[:, None])
    widths = problem.unit_sizes @ field.membership
    law = _learn_law(problem.column_law.priors, field.law[None], widths[None, None])[0]
    views = tuple(replace(view, law=own) for view, own in zip(field.views, laws, strict=True))
    return replace(field, views=views, law=law)


def _learn_law(priors: Floats, laws: Floats, counts: Floats) -> Floats:
    """`laws` is (laws, 2), and `counts` is (laws, partitions, blocks)."""
    concentrations, discounts = laws.T
    first, second = (np.tile(prior, (len(laws), 1)) for prior in priors)
    concentrations = improve(
        first,
        concentrations,
        lambda tried: log_sticks(counts, tried[..., None], discounts[:, None]).sum(axis=-1),
    )
    discounts = improve(
        second,
        discounts,
        lambda tried: log_sticks(counts, concentrations[:, None], tried[..., None]).sum(axis=-1),
    )
    return np.column_stack([concentrations, discounts])
