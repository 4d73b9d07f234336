"""What is kept of a state, and how a user reads that by name.

A draw is a flat dict of arrays, so that a file can stack them: "z/blocks" and the rest of each seating, each
owner's "z/scores", and under each value's name a table with a row for each block. Its last row is 0, for off.
"""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from paintbox.core.draws import FeatureDraws
from paintbox.inference.chains import Chains
from paintbox.inference.memory import TooLargeError, available_memory
from paintbox.inference.sampler import Sampler
from paintbox.models.programs.handles import labels_of
from paintbox.models.programs.moves.walker import State, Walker
from paintbox.models.programs.statements import GLOBAL, Outline, Statement
from paintbox.options import suggest
from paintbox.samplers.arrays import Ints

Draw: TypeAlias = dict[str, NDArray[Any]]


def draw_of(walker: Walker, state: State) -> Draw:
    draw = {f"{owner}/scores": scores for owner, scores in state["scores"].items()}
    for name, seating in walker.seatings.items():
        draw |= {f"{name}/{key}": _compact(array) for key, array in seating.items()}
    for statement in walker.outline.values:
        values = np.asarray(walker.trace.values[statement.name])
        if statement.owner != GLOBAL:
            rows = len(state["scores"][statement.owner]) + 1
            table = np.zeros((rows, *statement.shape, *statement.event), values.dtype)
            table[_own_blocks(statement, walker.blocks[statement.owner])], values = values, table
        draw[statement.name] = values
    return draw


def state_of(draw: Draw) -> State:
    """Enough to run the program, though not to move."""
    state: State = {"seatings": {}, "scores": {}, "tuning": {}, "information": np.zeros((0, 0))}
    for path, array in draw.items():
        owner, divided, key = path.partition("/")
        if key == "scores":
            state["scores"][owner] = array
        elif divided:
            widened = array.astype(np.int64) if array.dtype.kind == "i" else array
            state["seatings"].setdefault(owner, {})[key] = widened
    return state


def blocks_of(draw: Draw, name: str) -> Ints:
    return draw[f"{name}/blocks"].astype(np.int64)


def value_of(draw: Draw, statement: Statement) -> NDArray[Any]:
    """As the program had it."""
    if statement.kind == "partition":
        return labels_of(blocks_of(draw, statement.name), statement.binary)
    if statement.owner == GLOBAL:
        return draw[statement.name]
    return draw[statement.name][_own_blocks(statement, blocks_of(draw, statement.owner))]


def stacked(arrays: Sequence[Any]) -> NDArray[Any]:
    """Padded with zeros where their shapes differ, as in the number of features."""
    shape = np.max([np.shape(array) for array in arrays], axis=0).astype(int)
    whole = np.zeros((len(arrays), *shape), np.result_type(*{np.asarray(array).dtype for array in arrays}))
    for number, array in enumerate(arrays):
        whole[(slice(number, number + 1), *(slice(length) for length in np.shape(array)))] = array
    return whole


def by_chain(chains: Chains[Draw], statement: Statement) -> NDArray[Any]:
    """A value in every kept draw, shape (chain, draw, ...)."""
    draws = [draw for chain in chains.kept for draw in chain]
    check_room(statement.name, len(draws) * value_of(draws[0], statement).size)
    values = stacked([value_of(draw, statement) for draw in draws])
    return values.reshape(len(chains.kept), len(chains.kept[0]), *values.shape[1:])


def check_room(name: str, numbers: int) -> None:
    if (needed := 16.0 * numbers) > available_memory():  # apart, and then stacked
        raise TooLargeError(
            f"{name!r} in every draw needs {needed / 1e9:,.1f} GB, which is more than is available. Fit again "
            "with a lower keep=, or read fit.blocks()."
        )


def entry_names(statement: Statement) -> list[str]:
    """Such as "weights[0, 2]", in the order of `ravel`."""
    shape = statement.shape + statement.event
    return [f"{statement.name}{list(place)}" for place in np.ndindex(shape)] if shape else [statement.name]


class ProgramDraws(FeatureDraws[Draw]):
    """Each named value in every kept draw, as ``draws[name]``: shape (chain, draw, ...).

    A partition is (chain, draw, item, feature), numbered as its `.labels` are. A value from `m.per_block` comes
    item by item. Where the number of features varies, draws are padded with features that nobody holds.
    """

    def __init__(self, chains: Chains[Draw], sampler: Sampler[Draw], outline: Outline) -> None:
        super().__init__(chains, sampler)
        self._named = {one.name: one for one in outline.of_kind("partition", "per_block", "sample")}
        self._pointers = f"{', '.join(f'[{name!r}]' for name in self._named)} and .traces"

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._named:
            raise KeyError(f"The program draws no value {name!r}. {suggest(name, list(self._named))}")
        return by_chain(self._chains, self._named[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._named)

    def keys(self) -> list[str]:
        """The names, in the program's order. So ``dict(fit.draws)`` has every value."""
        return list(self._named)


def _own_blocks(statement: Statement, blocks: Ints) -> Ints:
    return blocks if statement.feature is None else blocks[:, statement.feature]


def _compact(array: NDArray[Any]) -> NDArray[Any]:
    return (
        array.astype(np.min_scalar_type(-1 - int(array.max(initial=0)))) if array.dtype.kind == "i" else array
    )
