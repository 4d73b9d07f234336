"""Random-walk steps for the values, as many in one run as can be judged apart."""

import math
from collections.abc import Iterator

import numpy as np

from paintbox.models.programs.moves.walker import HELD, PLAIN, Walker
from paintbox.models.programs.statements import GLOBAL, Statement, Trace
from paintbox.samplers.arrays import Floats, Ints

_MOST_GROUPS = 8  # into which an array is cut, if its entries cannot be judged apart
_BEST_STEP = 2.4  # in standard deviations, for one coordinate (Gelman, Roberts and Gilks 1996)
TUNING_RANGE = -10.0, 50.0


class Lever:
    """Some of a statement's scores, shape (blocks, cells, scores). Each block's cell has a height of its own.

    Moving a parent while its children keep their scores drags their values along, which suits children of which the
    data say little. With `held`, they keep their values instead, which suits the others (Yu and Meng 2011).
    """

    def __init__(
        self,
        walker: Walker,
        statement: Statement,
        group: tuple[Ints | None, Ints, Ints],
        columns: Ints,
        held: bool,
    ) -> None:
        """`group` has the items' blocks, if those are judged apart; the blocks to move; and their sizes."""
        self.walker, self.statement, self.columns, self.held = walker, statement, columns, held
        self._blocks, rows, self.sizes = group
        self._rows, self._place = rows, (rows[:, None, None], columns)
        children = walker.strategy.children[statement.name] if held else ()
        self._values = {child: walker.trace.values[child] for child in children}
        self.start = walker.scores[statement.owner][self._place]
        self._latest = self.start, walker.run(held=self._values) if held else walker.trace
        self._first = self._parts(self._latest[1])
        self.start_heights = self._first[0] + self._first[1] - 0.5 * (self.start**2).sum(axis=2)

    @property
    def reversible(self) -> bool:
        """Whether the children's values still tell their scores, which far in a tail they do not."""
        found = self._latest[1].scores
        return not self.held or all(
            np.abs(found[o] - s).max(initial=0) < 1e-6 for o, s in self.walker.scores.items()
        )

    def spreads(self) -> Floats:
        """The standard deviations that the tuning expects."""
        precisions = np.exp(
            self.walker.tuning[self.statement.owner][HELD if self.held else PLAIN, self.columns]
        )
        evidence = np.ones(len(self.sizes)) if self.held else self.walker.heat * self.sizes
        return np.asarray((1 + evidence[:, None, None] * precisions) ** -0.5)

    def heights(self, scores: Floats) -> Floats:
        """The log target of each block's cell, were it alone to take these scores."""
        owner = self.statement.owner
        matrix = self.walker.scores[owner].copy()
        matrix[self._place] = scores
        self._latest = scores, self.walker.run(scores={owner: matrix}, held=self._values)
        self._last = self._parts(self._latest[1])
        return np.asarray(self._last[0] + self._last[1] - 0.5 * (scores**2).sum(axis=2))

    def commit(self, scores: Floats, heights: Floats) -> None:
        if (scores == self.start).all():
            return
        found = heights if (scores == self._latest[0]).all() else self.heights(scores)
        if heights.size > 1 and found is not heights:
            gain = float((self._last[0] - self._first[0]).sum())
            self.walker.check_apart(self._latest[1], found, heights, gain, self.statement)
        self.walker.move(self._latest[1])

    def _parts(self, trace: Trace) -> tuple[Floats, Floats | float]:
        """Of the likelihood, and of the held children's prior."""
        walker, name, cells = self.walker, self.statement.name, len(self.columns)
        if cells > 1:
            items = 1 if self._blocks is None else len(self._blocks)
            terms = [
                trace.terms[term].reshape(items, -1, cells).sum(axis=1)
                for term in walker.strategy.cellwise[name]
            ]
            return self._by_block(walker.heat * sum(terms, np.zeros((items, cells)))), 0.0
        if self._blocks is None:
            return np.array([[walker.height(trace)]]), math.fsum(
                shares.sum() for shares in trace.held.values()
            )
        held = self._by_block(np.sum([*trace.held.values()], axis=0)[:, None]) if self.held else 0.0
        return self._by_block(walker.by_item(trace, self.statement.owner)[:, None]), held

    def _by_block(self, terms: Floats) -> Floats:
        if self._blocks is None:
            return terms
        cells = terms.shape[1]
        places = (
            self._blocks + 1
            if cells == 1
            else ((self._blocks[:, None] + 1) * cells + np.arange(cells)).ravel()
        )
        return np.asarray(np.bincount(places, terms.ravel()), float).reshape(-1, cells)[self._rows + 1]


def levers(walker: Walker, statement: Statement, *, held: bool = False) -> Iterator[Lever]:
    """They cover a statement's scores. Each is made only when the one before has been committed."""
    apart = statement.owner in walker.strategy.axes
    if statement.name in walker.strategy.cellwise and not held:
        cuts = [statement.columns.reshape(math.prod(statement.shape), -1)]
    elif statement.width <= _MOST_GROUPS:
        cuts = list(statement.columns[:, None, None])
    else:
        cuts = [cut[None] for cut in np.array_split(walker.rng.permutation(statement.columns), _MOST_GROUPS)]
    for blocks, rows, sizes in walker.groups(statement):
        groups: list[tuple[Ints | None, Ints, Ints]] = [(blocks if apart else None, rows, sizes)]
        if (
            not apart and statement.owner != GLOBAL
        ):  # in random order, since a block's number tells of the past
            groups = [(None, rows[one], sizes[one]) for one in walker.rng.permutation(len(rows))[:, None]]
        for group in groups:
            for columns in cuts:
                yield Lever(walker, statement, group, columns, held)


def step(lever: Lever, times: int) -> None:
    """Metropolis steps, whose lengths vary at random since blocks of one size differ in spread."""
    if not lever.reversible:
        return
    walker, scores, heights = lever.walker, lever.start, lever.start_heights
    together, rng = scores.shape[2], walker.rng
    lengths = _BEST_STEP / math.sqrt(together) * lever.spreads()
    for _ in range(times):
        jitter = np.exp(rng.uniform(-0.9, 0.7, heights.shape))[..., None]
        proposed = scores + lengths * jitter * rng.standard_normal(scores.shape)
        found = lever.heights(proposed)
        accepted = found - heights > -rng.standard_exponential(heights.shape)
        if walker.rate:
            chance = lever.sizes @ np.exp(np.minimum(found - heights, 0)) / lever.sizes.sum()
            tuning = walker.tuning[lever.statement.owner][HELD if lever.held else PLAIN]
            change = walker.rate * ((0.44 if together == 1 else 0.3) - chance[:, None])
            tuning[lever.columns] = np.clip(tuning[lever.columns] + change, *TUNING_RANGE)
        scores, heights = np.where(accepted[..., None], proposed, scores), np.where(accepted, found, heights)
    lever.commit(scores, heights)
