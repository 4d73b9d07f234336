"""A run that draws from the prior, and so learns and checks the program's statements."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from paintbox.models.programs.distributions import Distribution, as_distribution
from paintbox.models.programs.handles import Partition
from paintbox.models.programs.replay import Replay, as_shape
from paintbox.models.programs.statements import GLOBAL, Shape, Statement, StatementError, Trace
from paintbox.models.programs.structures.base import Seating
from paintbox.models.programs.structures.laws import structure_of
from paintbox.samplers.arrays import Ints

_RESERVED = ("chain", "draw", "item", "items", "certainty", "log_joint", "log_likelihood")
_STATEMENT_WORK, _NUMBER_WORK = 5e3, 8.0  # in the units of `Cost.sweep`


class Forward(Replay):
    """Its scores are normal with this `spread`, of which 1 gives the prior."""

    def __init__(
        self, rng: np.random.Generator, spread: float, observed: Mapping[str, Any] | None, simulating: bool
    ) -> None:
        trace = Trace({}, {GLOBAL: np.zeros((1, 0))})
        super().__init__((), trace, observed=observed, simulating=rng if simulating else None)
        self._rng, self._spread, self._work = rng, spread, 0.0
        self._seatings: dict[str, Seating] = {}

    def _enter(self, kind: str, name: str, *given: Any) -> Statement:
        self._current, self._within = (kind, name), True
        if not isinstance(name, str) or not name or name in _RESERVED or set(name) & set("/.["):
            raise StatementError(
                f"a statement starts with its name: text without / . or [, and none of {', '.join(_RESERVED)}"
            )
        if earlier := [statement for statement in self._statements if statement.name == name]:
            raise StatementError(
                f"{earlier[0]} already has that name. Give each statement its own, as in f'{name}_{{i}}' in a loop"
            )
        statement = Statement(name, kind)
        if kind == "partition":
            statement = self._seated(statement, *given)
        elif given:
            distribution = as_distribution(given[0])
            self._work += distribution.work
            statement = statement if kind == "observe" else self._scored(statement, distribution, *given[1:])
        self._statements += (statement,)
        self._made += 1
        self._work += _STATEMENT_WORK
        return statement

    def _seated(self, statement: Statement, law: object, items: int) -> Statement:
        if isinstance(items, bool) or not isinstance(items, numbers.Integral) or items < 1:
            raise StatementError(f"items must be a count of 1 or more, such as len(y); not {items!r}")
        structure, name = structure_of(law), statement.name
        seating = self._seatings[name] = structure.draw(int(items), self._rng)
        self._trace.blocks[name] = seating["blocks"]
        self._trace.scores[name] = np.zeros((seating["blocks"].max(initial=0) + 1, 0))
        shape = (int(items),) if structure.features is None else (int(items), structure.features)
        return statement._replace(shape=shape, binary=structure.binary)

    def _scored(
        self, statement: Statement, prior: Distribution, asked: int | Shape | None, *partition: Partition
    ) -> Statement:
        batch, shape = prior.batch, None if asked is None else as_shape(asked)
        if shape and not all(isinstance(length, numbers.Integral) and length > 0 for length in shape):
            raise StatementError(f"shape must be a count or a tuple of counts, not {asked!r}")
        if partition:
            if not isinstance(given := partition[0], Partition):
                raise StatementError(
                    f"its second argument must be a partition, or one feature such as z[0]; not {type(given).__name__}"
                )
            by_item = batch[:1] == given._statement.shape[:1] and (shape is None or len(batch) > len(shape))
            if by_item and given._feature is None:
                raise StatementError(
                    "its prior has parameters item by item, which serves one feature at a time. Give it z[f]; or, "
                    f"for a vector in each block, shape={batch}"
                )
            statement = statement._replace(
                owner=given._statement.name, feature=given._feature, by_item=by_item
            )
            batch = batch[by_item:]
        shape = batch if shape is None else tuple(map(int, shape))
        if len(batch) > len(shape) or any(
            a not in (1, b) for a, b in zip(batch[::-1], shape[::-1], strict=False)
        ):
            raise StatementError(
                f"its prior has shape {prior.batch}, which does not fit shape={shape}. Make them agree"
            )
        if statement.by_item and len(batch) < len(shape):
            raise StatementError(
                f"its prior has shape {prior.batch}. Give it an axis for each of shape={shape}"
            )
        scores, width = self._trace.scores[statement.owner], math.prod(shape) * prior.width
        drawn = self._spread * self._rng.standard_normal((len(scores), width))
        self._trace.scores[statement.owner] = np.hstack([scores, drawn])
        return statement._replace(
            shape=shape, event=prior.event, start=scores.shape[1], width=width, continuous=prior.continuous
        )

    def _leave(self, name: str, values: Any) -> Any:
        self._work += _NUMBER_WORK * np.size(values)
        return super()._leave(name, values)

    def _add(self, name: str, terms: Any) -> None:
        self._work += _NUMBER_WORK * terms.size
        super()._add(name, terms)

    def _values(
        self, statement: Statement, prior: Distribution, asked: int | Shape | None, blocks: Ints
    ) -> Any:
        values = super()._values(statement, prior, asked, blocks)
        check_within_blocks(statement, values, blocks)
        return values


def check_within_blocks(statement: Statement, values: Any, blocks: Ints) -> None:
    """A prior whose parameters come item by item must give one value to a block."""
    if not statement.by_item:
        return
    member = np.zeros(blocks.max() + 2, np.int64)
    member[blocks] = np.arange(len(blocks))
    differs = ~np.isclose(values, values[member[blocks]]).reshape(len(blocks), -1).all(axis=1) & (blocks >= 0)
    if differs.any():
        item = int(differs.argmax())
        raise StatementError(
            f"items {item} and {member[blocks[item]]} share a block, but not its prior's parameters. Take them from "
            f"a coarser feature, or add what varies by item afterwards. For a vector in each block, give shape="
        )
