"""A guarantee on a fitted vote's error."""

import math
from dataclasses import dataclass

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.vote import bounds, quantities

BOUNDS = {
    "holdout": "hold-out bound",
    "first_order": "first-order bound",
    "tandem": "tandem bound",
    "c_bound": "C-bound",
}


@dataclass(frozen=True, kw_only=True)
class Certificate:
    """With probability at least 1 - `delta` over the certifying rows, the error on new rows is at most `bound`.

    `MultiviewVote.certificate` makes it.

    Attributes
    ----------
    bound, delta : float
    kind : {"holdout", "first_order", "tandem", "c_bound"}
    rows, unlabelled_rows : int
        The rows that it rests on.
    error : float
        The vote's error on `rows`.
    baseline : float
        The error on `rows` of always guessing their commonest class. A bound above it says little.
    compared : int
        The number of settings that share `delta`.

    Examples
    --------
    >>> Certificate(bound=0.1032, delta=0.05, kind="holdout", rows=100, error=0.05, baseline=0.4)
    With 95% confidence, the error on new rows is at most 0.104 (hold-out bound).
    On the 100 certifying rows it is 0.050; always guessing one class gives 0.400.
    """

    bound: float
    delta: float
    kind: str
    rows: int
    error: float
    baseline: float
    unlabelled_rows: int = 0
    compared: int = 1

    def __repr__(self) -> str:
        how = BOUNDS[self.kind]
        how += f", with {self.unlabelled_rows:,} unlabelled rows" if self.unlabelled_rows else ""
        how += f", allowing for {self.compared:,} settings" if self.compared > 1 else ""
        return (
            f"With {100 * (1 - self.delta):.12g}% confidence, the error on new rows is at most "
            f"{math.ceil(1000 * self.bound) / 1000:.3f} ({how}).\n"
            f"On the {self.rows:,} certifying rows it is {self.error:.3f}; "
            f"always guessing one class gives {self.baseline:.3f}."
        )


def pac_bayes(
    kind: str, margins: Floats, weights: Floats, *, divergence: float, delta: float, unlabelled: Floats | None
) -> float:
    """A bound from each voter's margins. Those of `unlabelled` rows may be for either class: the sign drops out."""
    rows, right = len(margins), np.ones(len(margins))
    if kind == "tandem":
        joint = quantities.joint_error(margins, right, weights)
        return bounds.tandem(joint, rows=rows, divergence=divergence, delta=delta)
    risk = quantities.gibbs_risk(margins, right, weights)
    if kind == "first_order":
        return bounds.seeger(risk, rows=rows, divergence=divergence, delta=delta)
    apart = quantities.disagreement(margins if unlabelled is None else unlabelled, weights)
    extra = None if unlabelled is None else len(unlabelled)
    return bounds.c_bound(risk, apart, rows=rows, divergence=divergence, delta=delta, unlabelled_rows=extra)
