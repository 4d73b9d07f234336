"""Many draws' mixtures side by side, so that a query costs a few array operations per column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from paintbox.core.questions.forecast import Weights
from paintbox.families.predictives import Predictive
from paintbox.models.crosscat.mixtures import Mixtures
from paintbox.models.crosscat.records import runs
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.crosscat.membership import weigh_rows
from paintbox.samplers.crosscat.scoring import TILE, Factors, Layout, score_rows
from paintbox.tables import EncodedTable


class Ensemble:
    """Each column's *components*: the clusters of its view, and a new one, in every state in turn.

    Attributes
    ----------
    views : ndarray
        (states, primitives): the view in `layout` that holds each primitive.
    starts : ndarray
        (states + 1, primitives): each state's first component.
    predictives : list of Predictive
        For each primitive, over all its components.
    """

    def __init__(self, table: EncodedTable, states: Sequence[Mixtures]) -> None:
        mixtures = [mixture for state in states for mixture in state]
        sizes = np.array([len(mixture.log_weights) for mixture in mixtures])
        state_starts = _starts(np.array([len(state) for state in states]))
        self.table = table
        self.layout = Layout(state_starts, _starts(sizes), np.concatenate([m.log_weights for m in mixtures]))
        self.widest = int(sizes.max())
        views: list[list[int]] = [[] for _ in table.primitives]
        parts: list[list[Predictive]] = [[] for _ in table.primitives]
        for view, mixture in enumerate(mixtures):
            for factor in mixture.factors:
                views[factor.primitive].append(view)
                parts[factor.primitive].append(factor.predictive)
        self.views: Ints = np.array(views, dtype=np.int64).T
        self.starts = _starts(sizes[self.views])
        self.predictives = [join(part) for part in parts]

    def __len__(self) -> int:
        return len(self.views)

    def primitives(self, column: int) -> list[int]:
        """The primitives of the column at this position, which share their components."""
        return [int(number) for number in np.flatnonzero(self.table.primitive_columns == column)]

    def evidence(self, cells: Floats) -> Iterator[tuple[slice, "Evidence"]]:
        """Runs of the rows in `cells`, ready to score. There is always one, which may be empty."""
        for run, numbers, records in runs(self.table, dict(enumerate(self.predictives)), cells, len(self)):
            starts = np.array(records.starts + records.widths * self.starts[:-1, numbers], order="C")
            yield (
                run,
                Evidence(self, Factors(np.array(self.views[:, numbers], order="C"), starts, *records[1:])),
            )


@dataclass(frozen=True, eq=False)
class Evidence:
    """The observed cells of some new rows."""

    ensemble: Ensemble
    factors: Factors

    def log_densities(self) -> Floats:
        """Each row's log density in each state, on the scale of the cells: (states, rows)."""
        densities = np.zeros((len(self.ensemble), self.factors.values.shape[1]))
        score_rows(self.ensemble.layout, self.factors, np.empty((self.ensemble.widest + 2, TILE)), densities)
        return densities

    def log_density(self) -> Floats:
        """The log of each row's mean density over the states."""
        densities = self.log_densities()
        return np.asarray(np.logaddexp.reduce(densities, axis=0) - np.log(len(densities)))

    def weights(self, column: int, rows: Ints) -> Weights:
        """The probability of each of a column's components, given each of these rows: (rows, components).

        A new row's cells are evidence about the state too, so each state counts by their density in it.
        """
        from scipy import sparse

        ensemble, factors = self.ensemble, self.factors
        number = ensemble.primitives(column)[0]
        some = factors._replace(values=factors.values.take(rows, 1), codes=factors.codes.take(rows, 1))
        parts = weigh_rows(ensemble.layout, some, ensemble.views[:, number].copy(), ensemble.widest)
        return sparse.csr_array(parts, shape=(len(rows), ensemble.starts[-1, number]))


def _starts(sizes: Ints) -> Ints:
    return np.insert(sizes.astype(np.int64).cumsum(axis=0), 0, 0, axis=0)


def join(parts: Sequence[Any]) -> Predictive:
    """One predictive with the clusters of all these."""
    names = [
        field.name for field in fields(parts[0]) if isinstance(getattr(parts[0], field.name), np.ndarray)
    ]
    joined: Predictive = replace(
        parts[0], **{name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    )
    return joined
