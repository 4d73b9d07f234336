"""A chain's position within one sweep, and what every move asks of the program."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from paintbox.models.programs.bound import Bound
from paintbox.models.programs.statements import GLOBAL, Statement, StatementError, Trace, by_item, features_of
from paintbox.models.programs.structures.base import Seating, Structure
from paintbox.models.programs.structures.laws import structure_of
from paintbox.samplers.arrays import Floats, Ints

State: TypeAlias = dict[str, Any]  # "seatings" and "scores" by owner, and the "tuning"

PLAIN, HELD = 0, 1  # the rows of an owner's tuning
_BATCH_NUMBERS = 16_000  # terms in one run, past which NumPy's work outweighs Python's
_NUMBER_WORK = 20.0  # in the units of `Cost.sweep`
_LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)


class Strategy(NamedTuple):
    """What trial runs have shown of a program."""

    axes: dict[
        str, dict[str, int]
    ]  # for each partition whose items can move at once: each term's axis of items
    cellwise: dict[
        str, list[str]
    ]  # for each array whose entries can move at once: the terms that it bears on
    children: dict[str, list[str]]  # for each value: those whose priors depend on it
    interchangeable: dict[str, list[list[int]]]  # for each partition: groups of features that can swap places
    split: dict[str, list[int]]  # for each partition: the features whose blocks are split and merged
    batched: dict[
        str, list[str]
    ]  # for each partition whose items can be repeated in one run: all that divide them
    work: float  # of one run, in the units of `Cost.sweep`


class Walker:
    """Moves replace its members, and change none in place, so the state that it was made from stays as it is.

    Its target is the prior times the likelihood to the power `heat`. The tuning holds, for each score, the log of
    the precision that one item lends it. It adapts at this `rate`, which is 0 once warm-up has ended.
    """

    def __init__(
        self,
        bound: Bound,
        strategy: Strategy,
        state: State,
        rng: np.random.Generator,
        *,
        heat: float = 1.0,
        rate: float = 0.0,
    ) -> None:
        self.bound, self.outline, self.strategy = bound, bound.outline, strategy
        self.rng, self.heat, self.rate, self.work = rng, heat, rate, 0.0
        self.seatings: dict[str, Seating] = state["seatings"]
        self.scores: dict[str, Floats] = state["scores"]
        self.tuning = {owner: np.array(tuning) for owner, tuning in state["tuning"].items()}
        self.information: Floats = state["information"]
        self.blocks = {name: seating["blocks"] for name, seating in self.seatings.items()}
        self.trace = self.run()
        self.structures = {name: self._structure(name, law) for name, law in self.trace.laws.items()}

    def state(self) -> State:
        tops = {GLOBAL: 0} | {name: blocks.max(initial=0) for name, blocks in self.blocks.items()}
        scores = {owner: self.scores[owner][: top + 1].copy() for owner, top in tops.items()}
        return {
            "seatings": self.seatings,
            "scores": scores,
            "tuning": self.tuning,
            "information": self.information,
        }

    def run(
        self,
        blocks: Mapping[str, Ints] | None = None,
        scores: Mapping[str, Floats] | None = None,
        held: Mapping[str, Any] | None = None,
    ) -> Trace:
        """With these in place of its own."""
        self.work += self.strategy.work
        return self.bound.run({**self.blocks, **(blocks or {})}, {**self.scores, **(scores or {})}, held=held)

    def move(self, trace: Trace, seatings: Mapping[str, Seating] | None = None) -> None:
        """Go to where a run was made."""
        for name in self._changed_laws(trace):
            self.structures[name] = self._structure(name, trace.laws[name])
        self.trace, self.blocks, self.scores = trace, trace.blocks, trace.scores
        self.seatings = {**self.seatings, **(seatings or {})}

    def height(self, trace: Trace) -> float:
        """A run's log target, but for the priors of what was changed to make it, and up to a constant."""
        return self.heat * trace.total + self.law_gain(trace)

    def law_gain(self, trace: Trace) -> float:
        """How much more probable the partitions are under a run's laws."""
        return math.fsum(
            _log_law(self._structure(name, trace.laws[name]), self.seatings[name])
            - _log_law(self.structures[name], self.seatings[name])
            for name in self._changed_laws(trace)
        )

    def by_item(self, trace: Trace, name: str) -> Floats:
        """The tempered log likelihood of each item of a partition whose items can move at once."""
        return self.heat * by_item(trace, self.strategy.axes[name], len(self.blocks[name]))

    def each_by_item(self, name: str, candidates: Sequence[Ints], scores: Floats | None = None) -> Floats:
        """`by_item` for each of several ways to seat a partition, shape (items, ways), in as few runs as may be."""
        items, given = len(self.blocks[name]), {} if scores is None else {name: scores}
        if name not in self.strategy.batched:
            return np.column_stack([self.by_item(self.run({name: one}, given), name) for one in candidates])
        names, found, most = self.strategy.batched[name], [], self.batch(name)
        for start in range(0, len(candidates), most):
            some = candidates[start : start + most]
            blocks = {
                one: np.concatenate(some if one == name else [self.blocks[one]] * len(some)) for one in names
            }
            trace = self.bound.repeated(names, len(some)).run(self.blocks | blocks, self.scores | given)
            self.work += self.strategy.work + _NUMBER_WORK * sum(terms.size for terms in trace.terms.values())
            found.append(by_item(trace, self.strategy.axes[name], len(some) * items))
        return np.ascontiguousarray(self.heat * np.concatenate(found).reshape(-1, items).T)

    def batch(self, name: str) -> int:
        """How many ways to seat a partition one run can score."""
        numbers = sum(terms.size for terms in self.trace.terms.values())
        return max(_BATCH_NUMBERS // max(numbers, 1), 1) if name in self.strategy.batched else 1

    def check_apart(
        self, trace: Trace, found: Floats, foreseen: Floats, gain: float, moved: Statement
    ) -> None:
        """Parts that were judged apart must come out together as foreseen, and be all of the likelihood's `gain`."""
        if not (self.trace.possible and trace.possible):
            return
        slack = 1e-7 * (1 + np.abs(foreseen).sum() + self.heat * abs(self.trace.total) + abs(gain))
        whole = self.height(trace) - self.heat * self.trace.total
        if np.abs(found - foreseen).max() > slack or abs(whole - gain) > slack:
            raise StatementError(
                f"In program {self.bound.name!r}, the parts of {moved} bear on each other, though trial runs showed "
                "no sign of it. Declare it with @pb.program(itemwise=False), and check that it uses no randomness."
            )

    def make_room(self, name: str, top: int) -> None:
        """Give each number up to `top` that is no block's the scores of a new block."""
        scores, used = self.scores[name], self.blocks[name].ravel()
        fresh = self.rng.standard_normal((max(top, used.max(initial=0)) + 1, scores.shape[1]))
        used = np.bincount(used + 1)[1:].nonzero()[0]
        fresh[used] = scores[used]
        self.scores = self.scores | {name: fresh}

    def groups(self, statement: Statement) -> Iterator[tuple[Ints, Ints, Ints]]:
        """For each feature that has a value: the items' blocks, and the blocks in use with their sizes."""
        blocks = np.zeros((1, 1), np.int64) if statement.owner == GLOBAL else self.blocks[statement.owner]
        for _, column in features_of(statement, blocks):
            sizes = np.bincount(column + 1)[1:]
            if len(rows := sizes.nonzero()[0]):
                yield column, rows, sizes[rows]

    def log_joint(self) -> float:
        """With each value measured by its scores."""
        with np.errstate(divide="ignore"):  # a law may have weights of 0, where no item lies
            laws = sum(_log_law(one, self.seatings[name]) for name, one in self.structures.items())
        total = self.trace.total + laws
        for statement in self.outline.values:
            for _, rows, _ in self.groups(statement):
                total += log_normal(self.scores[statement.owner][rows[:, None], statement.columns])
        return total

    def _changed_laws(self, trace: Trace) -> list[str]:
        own = self.trace.laws
        return [name for name, law in trace.laws.items() if law is not own[name] and law != own[name]]

    def _structure(self, name: str, law: object) -> Structure:
        structure, statement = structure_of(law), self.outline.named[name]
        if (structure.features, structure.binary) != (statement.features, statement.binary):
            raise StatementError(
                f"{statement} now has a law of other features. Vary only the law's parameters."
            )
        return structure


def log_normal(scores: Floats, sd: Floats | None = None) -> float:
    """The log density of independent normals about 0."""
    if sd is not None:
        return log_normal(scores / sd) - float(np.log(sd).sum())
    return -0.5 * float(np.vdot(scores, scores)) - _LOG_ROOT_2PI * scores.size


def accepts(log_ratio: float, rng: np.random.Generator) -> bool:
    return log_ratio > -rng.standard_exponential()


def _log_law(structure: Structure, seating: Seating) -> float:
    return structure.log_prior(seating) + structure.log_parameters(seating)
