"""`m`, which a program is given: it hands back values that a chain has chosen, and adds up the likelihood."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paintbox.models.programs.arguments import as_argument
from paintbox.models.programs.distributions import Distribution, as_distribution
from paintbox.models.programs.handles import Partition
from paintbox.models.programs.statements import IMPOSSIBLE, Shape, Statement, StatementError, Trace
from paintbox.models.programs.structures.buffet import occupied
from paintbox.partitions.laws.base import Law
from paintbox.samplers.arrays import Floats, Ints

SAME_STATEMENTS = (
    "Every run must make the same statements, in the same order and with the same shapes. For a value in each of "
    "any number of blocks, use m.per_block"
)
_FAR = 5.0  # beyond this score, a NaN is taken for overflow at a wild proposal


class Replay:
    """A program's first argument. Each statement has a name of its own, and every run makes the same ones."""

    def __init__(
        self,
        statements: tuple[Statement, ...],
        trace: Trace,
        *,
        held: Mapping[str, Any] | None = None,
        observed: Mapping[str, Any] | None = None,
        simulating: np.random.Generator | None = None,
        filling: bool = False,
    ) -> None:
        """`held` values are kept and their scores rewritten. `observed` ones stand in for the program's own.

        With `simulating` it draws the observations: all of them, or with `filling` those that are missing.
        """
        self._filling = filling
        self._statements, self._trace, self._simulating = statements, trace, simulating
        self._held, self._observed = held or {}, observed or {}
        self._made = 0
        self._current: tuple[str, object] | None = None  # the latest statement's kind and name
        self._within = False  # whether that one has yet to return

    def partition(self, name: str, law: Any, items: int) -> Partition:
        """A random partition of so many items, in each feature of `law`.

        Any law serves: of one partition, factorial, dependent, or of a feature allocation. Its parameters may be
        numbers, priors, or values from earlier statements.
        """
        statement = self._enter("partition", name, law, items)
        if items != statement.shape[0]:
            raise StatementError(f"it had {statement.shape[0]} items, and now {items}. {SAME_STATEMENTS}")
        self._trace.laws[name], blocks, self._within = law, self._trace.blocks[name], False
        blocks = blocks if len(statement.shape) > 1 else occupied(blocks)
        return Partition(statement, blocks, self._trace, 0 if isinstance(law, Law) else None)

    def per_block(
        self, name: str, partition: Partition, prior: Any, *, shape: int | Shape | None = None
    ) -> Any:
        """A value from `prior` for each block, handed back item by item: shape (items, *shape).

        For all the features of a partition at once it is (items, features, *shape), with 0 where an item lacks
        the feature. The prior's parameters may come item by item, if they are equal within each block.
        """
        statement = self._enter("per_block", name, prior, shape, partition)
        if (partition._statement.name, partition._feature) != (statement.owner, statement.feature):
            raise StatementError(f"it is now given other blocks than before. {SAME_STATEMENTS}")
        blocks = partition._blocks if statement.feature is None else partition._blocks[:, statement.feature]
        values = self._values(statement, as_distribution(prior), shape, blocks)
        if partition._statement.binary:
            values = np.where(
                (blocks >= 0).reshape(blocks.shape + (1,) * (values.ndim - blocks.ndim)), values, 0
            )
        return self._leave(name, values)

    def sample(self, name: str, prior: Any, *, shape: int | Shape | None = None) -> Any:
        """An unknown that all items share. Its shape is by default that of the prior's parameters."""
        statement = self._enter("sample", name, prior, shape)
        return self._leave(name, self._values(statement, as_distribution(prior), shape, _ONE_BLOCK)[0])

    def observe(self, name: str, distribution: Any, value: ArrayLike | None) -> Any:
        """Data from this distribution, whose parameters broadcast to their shape. It returns them, or simulated ones.

        NaN marks what is missing, which is left out of the likelihood. None marks all of them so.
        """
        self._enter("observe", name, distribution)
        given, value = as_distribution(distribution), self._observed.get(name, value)
        values = None if value is None else _numbers(value)
        if self._simulating is not None:
            shape = given.batch if values is None else _leading(given, values)
            drawn = np.asarray(given.draw(shape, self._simulating))
            if self._filling and values is not None:
                drawn = np.where(np.isnan(values), drawn, values)
            return self._leave(name, drawn[()])
        self._add(name, np.zeros(()) if values is None else _log_likelihood(given, values))
        return self._leave(name, values)

    def factor(self, name: str, log_density: ArrayLike) -> None:
        """Add any terms to the log likelihood. Leave them unsummed: one for each item lets all items move at once."""
        self._enter("factor", name)
        self._add(name, _numbers(log_density))
        self._within = False

    def _enter(self, kind: str, name: str, *_: Any) -> Statement:
        self._current, self._within, made = (kind, name), True, self._made
        if made == len(self._statements) or self._statements[made][:2] != (name, kind):
            expected = self._statements[made] if made < len(self._statements) else "nothing"
            raise StatementError(f"an earlier run had {expected} here. {SAME_STATEMENTS}")
        self._made += 1
        return self._statements[made]

    def _leave(self, name: str, values: Any) -> Any:
        self._trace.values[name], self._within = values, False
        if isinstance(values, np.ndarray):
            return values.copy()  # so that the program may write in it
        return values

    def _values(
        self, statement: Statement, prior: Distribution, asked: int | Shape | None, blocks: Ints
    ) -> Any:
        shape, owner = statement.shape, statement.owner
        if asked is not None and as_shape(asked) != shape:
            raise StatementError(f"its shape was {shape}, and is now {asked}. {SAME_STATEMENTS}")
        if statement.name in self._held:
            return self._hold(statement, prior, blocks)
        scores = self._trace.scores[owner][:, statement.start : statement.start + statement.width]
        scores = scores.reshape(len(scores), *shape, prior.width)
        spread_first = statement.by_item or len(scores) > blocks.size
        scores = scores[blocks] if spread_first else scores
        try:
            values = prior.from_normal(scores)
        except StatementError:
            raise
        except ValueError as error:
            raise StatementError(
                f"its prior, of shape {prior.batch}, failed ({error}). {SAME_STATEMENTS}"
            ) from error
        if values.shape != scores.shape[:-1] + statement.event:
            raise StatementError(f"its prior now has shape {prior.batch}. {SAME_STATEMENTS}")
        if math.isnan(values.sum()) and np.isnan(values).any() and not self._is_far():
            raise StatementError("its prior gives NaN. Check the prior's parameters, such as a scale below 0")
        if not statement.continuous and (values % 1 == 0).all():
            values = values.astype(np.int64)
        return values if spread_first else values[blocks]

    def _hold(self, statement: Statement, prior: Distribution, blocks: Ints) -> Any:
        values = np.reshape(self._held[statement.name], blocks.shape + statement.shape + statement.event)
        scores = prior.to_normal(values).reshape(*blocks.shape, statement.width)
        density = prior.log_density(values).reshape(*blocks.shape, math.prod(statement.shape)).sum(axis=-1)
        density = np.where(np.isfinite(scores).all(axis=-1) & np.isfinite(density), density, IMPOSSIBLE)
        on, matrix = blocks >= 0, self._trace.scores[statement.owner].copy()
        matrix[blocks[on], statement.start : statement.start + statement.width] = scores[on]
        shares = np.where(on, density / np.bincount(blocks.ravel() + 1)[blocks + 1], 0.0)
        self._trace.scores = self._trace.scores | {statement.owner: matrix}
        self._trace.held[statement.name] = shares if shares.ndim == 1 else shares.sum(axis=1)
        return values

    def _add(self, name: str, terms: Floats) -> None:
        total = float(terms.sum())
        if not IMPOSSIBLE < total < math.inf:
            faulty = ~(terms < math.inf)
            if faulty.any() and not self._is_far():
                raise StatementError(
                    f"its log density is {terms[faulty].flat[0]}{place_of(faulty)}. Check its parameters there: a "
                    "missing covariate, a scale below 0, or a density with a pole can cause this"
                )
            terms = np.where(faulty, IMPOSSIBLE, np.maximum(terms, IMPOSSIBLE))
            total = float(terms.sum())
        self._trace.terms[name] = terms
        self._trace.total += total

    def _is_far(self) -> bool:
        return any((np.abs(scores) > _FAR).any() for scores in self._trace.scores.values())


_ONE_BLOCK = np.zeros(1, np.int64)


def as_shape(shape: int | Shape) -> Shape:
    return tuple(shape) if isinstance(shape, tuple | list) else (shape,)


def place_of(marked: Any) -> str:
    """Where the first mark is, for a message."""
    return f" at {np.argwhere(marked)[0].tolist()}" if np.ndim(marked) else ""


def _numbers(value: ArrayLike) -> Any:
    array = np.asarray(value.to_numpy() if isinstance(value, pd.DataFrame) else value)
    array = as_argument(array) if array.dtype == object else array
    if array.dtype.kind not in "biuf":
        raise StatementError(
            f"it needs numbers, not {array.dtype} such as {array.ravel()[:1].tolist()}. Turn labels into codes "
            "first, as with pandas.factorize"
        )
    return array.astype(np.int64) if array.dtype == bool else array


def _leading(given: Distribution, values: Floats) -> Shape:
    """The shape of the observations, each of which may itself be a vector."""
    shape = values.shape[: values.ndim - len(given.event)]
    pairs = zip(given.batch[::-1], shape[::-1], strict=False)
    if (
        shape + given.event != values.shape
        or len(given.batch) > len(shape)
        or any(a not in (1, b) for a, b in pairs)
    ):
        raise StatementError(
            f"the data have shape {values.shape}, but the distribution gives {given.batch + given.event}. Make "
            "them agree, as with [:, None] or .ravel()"
        )
    return shape


def _log_likelihood(given: Distribution, values: Floats) -> Floats:
    shape, missing = _leading(given, values), np.isnan(values)
    if some_missing := np.count_nonzero(missing):
        if given.event and (partly := missing.any(axis=-1) != missing.all(axis=-1)).any():
            raise StatementError(
                f"the vector{place_of(partly)} is partly missing. Set all of it to NaN, or observe its entries "
                "one by one"
            )
        missing = np.asarray(missing.all(axis=-1) if given.event else missing)
        if missing.all():
            return np.zeros(shape)
        values = values.copy()
        values[missing] = values[~missing][0]  # not every distribution can take NaN
    terms = np.asarray(given.log_density(values), dtype=float)
    if terms.shape != shape and (type(given) is not Distribution or terms.shape != shape[: terms.ndim]):
        raise StatementError(
            f"the data have shape {values.shape}, but their density {terms.shape}. Make them agree"
        )
    if some_missing:
        terms = np.where(missing.reshape(*terms.shape, -1).all(axis=-1), 0.0, terms)
    return terms
