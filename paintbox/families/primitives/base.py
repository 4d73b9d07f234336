"""What every primitive provides. Whatever differs by kind is a member here, so that no caller tests the kind.

Hyperparameters and statistics are in the order of samplers/likelihoods/layout.py. `hypers` may have spare entries at
its end. The variational method sees a primitive as *slots*: a few statistics with a term of their own in the marginal
likelihood. A slot's `parameters` are the hyperparameters, a share and a sign.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.special import gammaln

from paintbox.families.predictives import (
    Indices,
    Predictive,
    Values,
)
from paintbox.priors import Parameter, draw
from paintbox.samplers.arrays import Floats

Arrays = Sequence[Floats] | Floats


class Primitive(ABC):
    """A likelihood for one value per row, with a conjugate prior on each cluster's parameters."""

    kind: ClassVar[int]
    _starts: ClassVar[tuple[float | None, ...]]  # hyperparameters under which clusters are easy to find
    _centres: ClassVar[tuple[int, ...]] = ()  # the hyperparameters that say where the clusters lie
    _signed: ClassVar[int] = 0  # how many of the first hyperparameters may be negative
    _slot_width: ClassVar[int]
    _has_levels: ClassVar[bool] = False  # whether cells are codes, in no order
    _takes_factors: ClassVar[bool] = False
    _overlaps: ClassVar[bool] = False  # whether its clusters are groups even with no gaps between them

    @property
    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]:
        """The hyperparameters: numbers where fixed, priors where learned."""

    @property
    def width(self) -> int:
        """The number of statistics per cluster."""
        return self._slot_width + len(self._level_shares)

    @property
    def sources(self) -> int:
        """The number of rows of cells it takes."""
        return 1

    @property
    def _level_shares(self) -> tuple[float, ...]:
        return ()

    @abstractmethod
    def predictive(self, statistics: Floats, hypers: Floats) -> Predictive:
        """The distribution of a new cell in each cluster. Zero statistics give the prior predictive.

        Each of `hypers` is one number, or has one for each cluster.
        """

    @abstractmethod
    def _sample_together(
        self, statistics: Floats, hypers: Floats, clusters: Indices, rng: np.random.Generator
    ) -> Floats:
        """Draw each cluster's parameters from their posterior, and then a value from each of `clusters`.

        Independent draws from the predictive would have the same margins, but they would hide what is unknown
        about the parameters, and multiple imputation would then give standard errors that are too small.
        """

    @staticmethod
    @abstractmethod
    def _slot_log_marginal(statistics: Arrays, parameters: Arrays) -> Floats:
        """Each slot's term in the log marginal likelihood, less `_log_constant`. Counts may be fractions."""

    @staticmethod
    @abstractmethod
    def _slot_coefficients(statistics: Arrays, parameters: Arrays) -> list[Floats]:
        """What multiplies each of a cell's statistics in its expected log likelihood, under the posterior."""

    def _fault(self, cells: Values) -> str | None:
        """Why kernels, which check nothing, cannot take these cells, (sources, rows)."""
        return "a cell is infinite" if np.isinf(cells).any() else None

    def _log_constant(self, values: Values) -> float:
        """The part of the log likelihood that no structure changes, which kernels leave out."""
        return 0.0

    @staticmethod
    def _as_numbers(values: Values, most: int) -> list[Values]:
        """At most this many columns in which clusters differ by their means, and have about one spread."""
        return [values]

    @staticmethod
    def _standardised(values: Values) -> Values:
        """Numbers in about standard units."""
        return values

    def _blurred(self, cells: Floats) -> tuple[Floats, Floats]:
        """Exact numbers on an even scale, and the variance that would hide the steps between them."""
        return cells, np.zeros(cells.shape)

    def statistics(self, values: Values, labels: Indices, clusters: int) -> Floats:
        """Each cluster's statistics, (clusters, width), skipping NaN."""
        seen = ~np.isnan(values)
        kept, labels = values[seen].astype(np.float64), labels[seen]
        sums = [np.bincount(labels, kept**power, clusters) for power in range(self.width)]
        return np.column_stack(sums).astype(np.float64, copy=False)

    def log_scores_left_out(
        self, statistics: Floats, hypers: Floats, cells: Values, values: Values, labels: Indices
    ) -> Floats:
        """Each row's log score in its own cluster with itself taken out: (rows,), 0 where missing."""
        others = statistics[labels] - self.statistics(values, np.arange(len(labels)), len(labels))
        others[others[:, 0] == 0] = 0.0
        return self.predictive(others, hypers).log_scores_in(cells, np.arange(len(labels)))

    def simulate(self, labels: Indices, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Draw the hyperparameters and each cluster's parameters from the prior, and then a value per row."""
        hypers = np.array([draw(parameter, rng) for parameter in self.parameters], dtype=np.float64)
        nothing_seen = np.zeros((int(labels.max(initial=0)) + 1, self.width))
        return hypers, self._sample_together(nothing_seen, hypers, labels, rng)


def log_gamma_integral(shape: Floats, rate: Floats) -> Floats:
    return np.asarray(gammaln(shape) - shape * np.log(rate))
