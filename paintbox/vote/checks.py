"""Checks of options, and of what the bounds are given. A bound computed from bad input would be a false promise."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from paintbox.errors import DataError
from paintbox.options import as_number
from paintbox.samplers.arrays import Floats

# How far rounding may carry a number out of its range, and weights from a sum of 1 (enough for float32).
ROUNDING = 1e-9
SUM_ROUNDING = 1e-6


def check_share(name: str, value: object, *, most: float = 1.0) -> float:
    """A risk, a disagreement or a joint error."""
    share = as_number(name, value)
    if not -ROUNDING <= share <= most + ROUNDING:
        raise ValueError(f"{name} must be between 0 and {Fraction(most)}, not {share}.")
    return min(max(share, 0.0), most)


def check_disagreement(value: object) -> float:
    """Two voters drawn from the same weights differ at most half of the time."""
    return check_share("disagreement", value, most=0.5)


def check_same_vote(risk: float, disagreement: float) -> None:
    """The margins' variance is 2(2r(1 - r) - d), which cannot be negative."""
    if disagreement > 2 * risk * (1 - risk) + ROUNDING:
        raise ValueError(
            f"A Gibbs risk of {risk:.6g} allows a disagreement of at most {2 * risk * (1 - risk):.6g}, "
            f"not {disagreement:.6g}. Compute both from the same rows and weights."
        )


def check_delta(value: object) -> float:
    """The probability that a bound fails."""
    delta = as_number("delta", value)
    if not 0 < delta < 1:
        raise ValueError(f"delta must be above 0 and below 1, such as 0.05 for 95% confidence, not {delta}.")
    return delta


def check_divergence(value: object) -> float:
    """The posterior's Kullback-Leibler divergence from the prior."""
    divergence = as_number("divergence", value)
    if divergence == math.inf:
        raise ValueError(
            "divergence is infinite: the posterior gives weight to a view or voter that the prior rules out. "
            "Use a prior that gives each of them some weight."
        )
    if not divergence >= -ROUNDING:
        raise ValueError(f"divergence must be at least 0, not {divergence}.")
    return max(divergence, 0.0)


def check_positive(name: str, value: object) -> float:
    """A finite number above 0."""
    number = as_number(name, value)
    if not 0 < number < math.inf:
        raise ValueError(f"{name} must be positive and finite, not {number}.")
    return number


def check_weights(name: str, values: ArrayLike) -> Floats:
    """A new vector on the simplex, cleared of rounding."""
    weights = _floats(name, values)
    if weights.ndim != 1 or not weights.size:
        raise ValueError(f"{name} must be a vector of at least one weight, not of shape {weights.shape}.")
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < -ROUNDING))
    if bad.size:
        raise ValueError(f"{name} must be finite and at least 0, but entry {bad[0]} is {weights[bad[0]]}.")
    weights = np.maximum(weights, 0.0)
    if abs(weights.sum() - 1) > SUM_ROUNDING:
        raise ValueError(f"{name} must sum to 1, not {weights.sum():.9g}. Divide them by their sum.")
    weights /= weights.sum()
    return weights


def check_outputs(values: ArrayLike, voters: int) -> Floats:
    """What each voter says of each row."""
    outputs = _floats("outputs", values)
    if outputs.ndim != 2 or not len(outputs):
        raise DataError(f"outputs must have shape (rows, voters) and at least one row, not {outputs.shape}.")
    if outputs.shape[1] != voters:
        raise DataError(f"outputs has {outputs.shape[1]} columns for {voters} weights. Give one per voter.")
    inside = np.abs(outputs) <= 1 + ROUNDING
    if not inside.all():
        row, voter = np.argwhere(~inside)[0]
        raise DataError(
            f"outputs must lie in [-1, 1], but voter {voter} gives {outputs[row, voter]} in row {row}. "
            "Take the sign or tanh of a score, and give 0 where a voter abstains."
        )
    return outputs


def check_labels(values: ArrayLike, rows: int) -> Floats:
    """Each row's class, as -1 or +1."""
    remedy = "Use np.where(y == positive_class, 1, -1)."
    labels = _floats("labels", values, remedy)
    if labels.shape != (rows,):
        raise DataError(f"labels must have shape ({rows},), one for each row of outputs, not {labels.shape}.")
    bad = np.flatnonzero(np.abs(labels) != 1)
    if bad.size:
        raise DataError(f"labels must be -1 or +1, but row {bad[0]} has {labels[bad[0]]:g}. {remedy}")
    return labels


def _floats(name: str, values: ArrayLike, remedy: str = "") -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must be a dense array of numbers. {remedy}".strip()) from error
