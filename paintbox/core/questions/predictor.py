"""The part of a table's fit that works out answers about values. Each model has its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

import numpy as np
from scipy import special

from paintbox.core.questions import information
from paintbox.core.questions.forecast import Forecast, Holes
from paintbox.inference.chains import Chains, DrawT
from paintbox.partitions.labels import evenly_spaced
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable

STATES = 100  # for questions about structure

StateT = TypeVar("StateT")
T = TypeVar("T")


class Predictor(ABC, Generic[DrawT, StateT]):
    """A *state* is the distribution of a row given one draw, and answers average over states.

    `cells` are new rows, encoded as (sources, rows); where they are None, the table's own rows are meant.
    *Values* are drawn, as (primitives, rows). A draw's `number` is its place among all those kept.
    """

    usual_states: ClassVar[int] = 40
    to_get_levels: ClassVar[str] = "declare it a 'category' in types="

    def __init__(self, model: Any, sampler: Any, chains: Chains[DrawT]) -> None:
        self.model, self.sampler, self.chains = model, sampler, chains
        self.table: EncodedTable = sampler.table
        self.draws = [draw for chain in chains.kept for draw in chain]
        self._made: dict[tuple[str, int], Any] = {}
        self._share = 1.0  # of the fit's draws, and so of the states that an answer uses

    @abstractmethod
    def state(self, number: int, rng: np.random.Generator) -> StateT:
        """Of one draw."""

    @abstractmethod
    def forecasts(self, cells: Floats | None, holes: Holes) -> Iterator[tuple[int, Forecast]]:
        """Each column's forecasts for runs of its holes, in order: at least one, though it may have no rows."""

    @abstractmethod
    def completion(
        self, number: int, cells: Floats | None, holes: Holes, rng: np.random.Generator
    ) -> dict[int, Floats]:
        """One joint draw of each column's values at its holes."""

    @abstractmethod
    def log_density(self, states: int, cells: Floats) -> tuple[Floats, Floats | None]:
        """The log of each row's mean density over states, and its variance unless sums are always exact."""

    @abstractmethod
    def new_rows(self, count: int, cells: Floats, rng: np.random.Generator) -> Floats:
        """The values of new rows, given one row of conditions."""

    @abstractmethod
    def information(
        self, states: int, parts: Ints, known: Floats, samples: int, rng: np.random.Generator
    ) -> Iterator[tuple[float, float]]:
        """Each state's mutual information, and the log density that it gives the known cells."""

    @abstractmethod
    def cells_left_out(self, number: int, rng: np.random.Generator) -> Floats:
        """Every cell's log density given all the others: (columns, rows)."""

    @abstractmethod
    def rows_left_out(self, chains: Chains[DrawT], chain: int, number: int) -> Floats:
        """At a draw of `affordable`, the log density of each row's cells, with its own assignments summed out."""

    @abstractmethod
    def replicate(self, number: int, rng: np.random.Generator) -> Floats:
        """A new value for every cell, given its row's assignments."""

    @abstractmethod
    def replicate_column(self, number: int, column: int, rng: np.random.Generator) -> Floats:
        """The same for one column."""

    def left_out(self, states: int) -> Iterator[Floats]:
        """`cells_left_out` under each of so many draws."""
        seeded = [(number, np.random.default_rng(seed)) for seed, number in enumerate(self.spaced(states))]
        return self.each(lambda pair: self.cells_left_out(*pair), seeded)

    def of_some(self, chains: Chains[DrawT]) -> Self:
        """The predictor of some of the chains, which takes as many states from each as this one."""
        some = type(self)(self.model, self.sampler, chains)
        some._share = len(some.draws) / len(self.draws)
        return some

    def affordable(self) -> Chains[DrawT]:
        """The chains, thinned if `rows_left_out` is costly."""
        return self.chains

    def states_to_complete(self, count: int, rng: np.random.Generator) -> Ints:
        """Evenly spaced, so that completions are as little alike as they can be."""
        kept = len(self.draws)
        return rng.permutation(((np.arange(count) + rng.random()) * kept / count).astype(np.int64) % kept)

    def each(self, function: Callable[[Any], T], items: Sequence[Any]) -> Iterator[T]:
        """The results in order. A model whose work releases the GIL may use threads."""
        return map(function, items)

    def spaced(self, count: int) -> list[int]:
        """The numbers of at most so many draws."""
        return [int(number) for number in evenly_spaced(len(self.draws), max(1, round(count * self._share)))]

    def states(self, count: int) -> list[StateT]:
        return self._remembered(self._states, count)

    def _states(self, count: int) -> list[StateT]:
        rng = np.random.default_rng(0)
        return [self.state(number, rng) for number in self.spaced(count)]

    def _remembered(self, make: Callable[[int], T], count: int) -> T:
        """Making a state reads the whole table, so the usual numbers of them are kept, and the latest other."""
        key = make.__name__, count
        if (found := self._made.get(key)) is None:
            found, wanted = make(count), (count, self.usual_states, STATES)
            # Replaced whole, so that threads may share a fit.
            self._made = {old: made for old, made in self._made.items() if old[1] in wanted} | {key: found}
        return cast(T, found)


class StatewisePredictor(Predictor[DrawT, StateT]):
    """Answers from two things that each state can do: weigh rows, and draw them."""

    @abstractmethod
    def weigh(self, state: StateT, cells: Floats, rng: np.random.Generator) -> tuple[Floats, Floats | None]:
        """Each row's log density; and, if it may be an estimate, its variance relative to its square."""

    @abstractmethod
    def draw_rows(
        self, state: StateT, count: int, known: Floats, columns: list[int], rng: np.random.Generator
    ) -> Floats:
        """These columns' values in independent new rows, given one row of conditions."""

    def log_density(self, states: int, cells: Floats) -> tuple[Floats, Floats | None]:
        chosen, rng = self.states(states), np.random.default_rng(0)
        total, doubt = np.full((2, cells.shape[1]), -np.inf)
        with np.errstate(divide="ignore"):
            for density, variance in self.each(partial(self.weigh, cells=cells, rng=rng), chosen):
                np.logaddexp(total, density, out=total)
                if variance is not None:
                    np.logaddexp(doubt, 2 * density + np.log(variance), out=doubt)
        return total - np.log(len(chosen)), None if variance is None else np.exp(doubt - 2 * total)

    def new_rows(self, count: int, cells: Floats, rng: np.random.Generator) -> Floats:
        states, columns = self.states(self.usual_states), list(range(len(self.table.columns)))
        evidence = [self.weigh(state, cells, rng)[0][0] for state in states]
        chosen = rng.choice(len(states), count, p=special.softmax(evidence))
        values = np.empty((len(self.table.primitives), count))
        for place, rows in zip(*np.unique(chosen, return_counts=True), strict=True):
            values[:, chosen == place] = self.draw_rows(states[place], int(rows), cells, columns, rng)
        return values

    def information(
        self, states: int, parts: Ints, known: Floats, samples: int, rng: np.random.Generator
    ) -> Iterator[tuple[float, float]]:
        combinations = information.every_combination(self.table, parts)

        def in_state(state: StateT) -> tuple[float, float]:
            return information.in_state(
                self.table,
                lambda cells: self.weigh(state, cells, rng)[0],
                lambda columns: self.draw_rows(state, samples, known, columns, rng),
                parts,
                known,
                combinations,
            )

        return map(in_state, self.states(states))


def seating_left_out(law: GibbsLaw, counts: Ints, parameters: Floats) -> Floats:
    """Where a row that has left each cluster sits next: (clusters, clusters + 1). An emptied one is gone."""
    seating = np.full((len(counts), len(counts) + 1), -np.inf)
    for cluster in range(len(counts)):
        others = counts.copy()
        others[cluster] -= 1
        seating[cluster, np.append(others > 0, True)] = law._log_seating(others[others > 0], parameters)
    return seating
