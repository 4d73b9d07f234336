"""What a model of a table supplies, so that its fit can answer every predictive question."""

from abc import abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from typing import ClassVar, Protocol, TypeAlias

import numpy as np

from paintbox.core.table_fit import TableFit
from paintbox.families.base import Column
from paintbox.inference.chains import DrawT
from paintbox.samplers.arrays import Floats, Ints

Holes: TypeAlias = Mapping[int, Ints]  # a column's position -> the rows in which it is wanted
Filling: TypeAlias = dict[Hashable, tuple[Ints, Column]]  # a column's name -> rows, and their values


class Forecast(Protocol):
    """One column's predictive distribution in each of some rows."""

    def best(self) -> Column:
        """The point prediction."""

    def quantiles(self, probabilities: list[float]) -> list[Column]:
        """For an ordered column, values for each probability."""

    def probabilities(self) -> tuple[Column, Floats]:
        """For a column of levels, their labels and their probabilities, (rows, levels)."""


class PredictiveFit(TableFit[DrawT]):
    """`cells` are new rows, encoded as (sources, rows). Where they are None, the table's own rows are meant."""

    _usual_states: ClassVar[int]
    _to_get_levels: ClassVar[str] = "declare it a 'category' in types="

    @abstractmethod
    def _forecasts(self, cells: Floats | None, holes: Holes) -> Iterator[tuple[int, Forecast]]:
        """Each column's forecasts for runs of its holes, in order: at least one, though it may have no rows."""

    @abstractmethod
    def _completion(
        self, number: int, cells: Floats | None, holes: Holes, rng: np.random.Generator
    ) -> Filling:
        """One joint draw of the holes, in the state with this place among all those kept."""

    @abstractmethod
    def _new_rows(self, count: int, cells: Floats, rng: np.random.Generator) -> dict[Hashable, Column]:
        """Every modelled column of new rows, given one row of conditions."""

    @abstractmethod
    def _log_density(self, states: int, cells: Floats) -> tuple[Floats, Floats | None]:
        """The log of each row's mean density over states, and its variance unless sums are always exact."""

    def _states_to_complete(self, count: int, rng: np.random.Generator) -> Ints:
        """Evenly spaced, so that completions are as little alike as they can be."""
        kept = len(self.kept())
        return rng.permutation(((np.arange(count) + rng.random()) * kept / count).astype(np.int64) % kept)
