"""A program with its data, to be run again and again."""

import pickle
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from paintbox.models.programs.forward import Forward
from paintbox.models.programs.replay import SAME_STATEMENTS, Replay
from paintbox.models.programs.statements import Outline, StatementError, Trace
from paintbox.models.programs.structures.base import Seating
from paintbox.samplers.arrays import Floats, Ints

_RUN_WORK, _ARGUMENT_WORK = 40e3, 4.0  # for the program's own code, in the units of `Cost.sweep`


class PriorDraw(NamedTuple):
    outline: Outline
    seatings: dict[str, Seating]
    trace: Trace
    work: float  # of one run, in the units of `Cost.sweep`


@dataclass(frozen=True)
class Bound:
    """`observed` stands in for the data of some statements. The function is None in a fit opened without it."""

    name: str
    function: Callable[..., Any] | None
    arguments: Mapping[str, Any]
    outline: Outline = field(default_factory=lambda: Outline(()))
    observed: Mapping[str, Any] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        """By value, since a function from a notebook or a script cannot be imported by another process."""
        import cloudpickle

        return _unpickled, (cloudpickle.dumps(vars(self)),)

    def forward(
        self, rng: np.random.Generator, *, spread: float = 1.0, simulating: bool = False
    ) -> PriorDraw:
        m = Forward(rng, spread, self.observed, simulating)
        self._call(m)
        for ours, theirs in zip([*self.outline.statements, None], [*m._statements, None], strict=False):
            if self.outline.statements and ours != theirs:
                raise StatementError(f"{ours or theirs} differs from one run to another. {SAME_STATEMENTS}.")
        numbers = sum(getattr(value, "size", 0) for value in self.arguments.values())
        return PriorDraw(
            Outline(m._statements), m._seatings, m._trace, m._work + _RUN_WORK + _ARGUMENT_WORK * numbers
        )

    def outlined(self, rng: np.random.Generator, *, simulating: bool = False) -> tuple["Bound", PriorDraw]:
        """With the outline of a first run, to which every later one is held."""
        first = self.forward(rng, spread=0.5, simulating=simulating)
        if not (first.outline.partitions or first.outline.values):
            raise StatementError(
                f"Program {self.name!r} has no unknowns. Give it an m.partition or an m.sample."
            )
        return replace(self, outline=first.outline), first

    def run(
        self,
        blocks: dict[str, Ints],
        scores: dict[str, Floats],
        *,
        held: Mapping[str, Any] | None = None,
        simulating: np.random.Generator | None = None,
        filling: bool = False,
    ) -> Trace:
        statements, trace = self.outline.statements, Trace(blocks, scores)
        m = Replay(
            statements, trace, held=held, observed=self.observed, simulating=simulating, filling=filling
        )
        self._call(m)
        if m._made < len(statements):
            raise StatementError(f"A run ended without {statements[m._made]}. {SAME_STATEMENTS}.")
        return trace

    def repeated(self, names: Iterable[str], times: int) -> "Bound":
        """With the items of these partitions, and whatever is as long as they are many, so many times over."""
        names = list(names)
        items = self.outline.named[names[0]].shape[0]

        def longer(value: Any) -> Any:
            if isinstance(value, np.ndarray) and value.shape[:1] == (items,):
                return np.concatenate([value] * times)
            return value * times if isinstance(value, int) and value == items else value

        arguments, observed = (
            {key: longer(one) for key, one in given.items()} for given in (self.arguments, self.observed)
        )
        statements = (
            one._replace(shape=(items * times, *one.shape[1:])) if one.name in names else one
            for one in self.outline.statements
        )
        return Bound(self.name, self.function, arguments, Outline(statements), observed)

    def code(self) -> Callable[..., Any]:
        if self.function is None:
            raise ValueError(
                f"This needs the program {self.name!r}, and a saved fit holds no code. Open the file with "
                f"pb.load(path, model={self.name})."
            )
        return self.function

    def _call(self, m: Replay) -> None:
        function = self.code()
        try:
            with np.errstate(all="ignore"):  # proposals overflow; what comes of that is checked
                function(m, **self.arguments)
        except Exception as error:
            latest = "m.{}({!r})".format(*m._current) if m._current else "its start"
            place = f"{'in' if m._within else 'after'} {latest}"
            if isinstance(error, StatementError):
                error.args = (f"Program {self.name!r}, {place}: {error}.",)
            else:
                shapes = ", ".join(f"{name} {np.shape(value)}" for name, value in m._trace.values.items())
                error.add_note(
                    f"Raised in program {self.name!r}, {place}. Shapes so far: {shapes or 'none'}."
                )
            raise


def _unpickled(parcel: bytes) -> Bound:
    return Bound(**pickle.loads(parcel))
