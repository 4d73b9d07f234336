"""What a finished or interrupted run hands to a model's result."""

from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from paintbox.samplers.arrays import Floats

DrawT = TypeVar("DrawT")

Ending = Literal[
    "converged", "settled", "requested draws", "stalled", "work limit", "time limit", "interrupted"
]


@dataclass(frozen=True)
class Chains(Generic[DrawT]):
    """Equally long chains. Scalar traces are whole; `kept[chain][i]` is draw number `i * stride`."""

    traces: dict[str, Floats]  # each (chain, draw), and free of labels
    kept: list[list[DrawT]]
    stride: int
    warmup: int
    ending: Ending | None  # None while the run goes on
    # Answers by name, so that the result need not repeat what the last check of a run worked out.
    answers: dict[str, object] = field(default_factory=dict, init=False, repr=False, compare=False)
