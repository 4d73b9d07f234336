"""What a weighted vote does on a sample: its risks, its voters' disagreement, and the C-bound.

`outputs` has shape (rows, voters) and lies in [-1, 1], `labels` are -1 or +1, and `weights` sum to 1. An output h
between -1 and 1 counts as a voter who says +1 with probability (1 + h) / 2. Each quantity is a moment of the
margin M = label * (outputs @ weights), so none needs a sum over pairs of voters.
"""

import numpy as np
from numpy.typing import ArrayLike

from paintbox.samplers.arrays import Floats
from paintbox.vote import checks

# Below this, 1 - 2d has lost too many digits to be divided by.
_SMALLEST_SECOND_MOMENT = 1e-12


def gibbs_risk(outputs: ArrayLike, labels: ArrayLike, weights: ArrayLike) -> float:
    """How often one voter, drawn by its weight, is wrong: (1 - E[M]) / 2.

    Examples
    --------
    >>> gibbs_risk([[1, 1], [1, -1]], [1, 1], [0.75, 0.25])
    0.125
    """
    return float(np.mean(1 - _margins(outputs, labels, weights)) / 2)


def disagreement(outputs: ArrayLike, weights: ArrayLike) -> float:
    """How often two voters, drawn independently by their weights, differ: (1 - E[M^2]) / 2. It needs no labels.

    Examples
    --------
    >>> disagreement([[1, 1], [1, -1]], [0.75, 0.25])
    0.1875
    """
    return float(np.mean(1 - _votes(outputs, weights) ** 2) / 2)


def joint_error(outputs: ArrayLike, labels: ArrayLike, weights: ArrayLike) -> float:
    """How often two voters, drawn independently by their weights, are both wrong: E[(1 - M)^2] / 4.

    The Gibbs risk is the joint error plus half of the disagreement.

    Examples
    --------
    >>> joint_error([[1, 1], [1, -1]], [1, 1], [0.75, 0.25])
    0.03125
    """
    return float(np.mean((1 - _margins(outputs, labels, weights)) ** 2) / 4)


def vote_risk(outputs: ArrayLike, labels: ArrayLike, weights: ArrayLike) -> float:
    """How often the weighted majority is wrong: P(M <= 0). A tie, to within rounding, is an error.

    Examples
    --------
    >>> vote_risk([[1, 1], [1, -1]], [1, 1], [0.5, 0.5])
    0.5
    """
    margins = _margins(outputs, labels, weights)
    magnitudes = _votes(np.abs(np.asarray(outputs, dtype=np.float64)), weights)
    return float(np.mean(margins <= np.size(weights) * np.finfo(np.float64).eps * magnitudes))


def c_bound(risk: float, disagreement: float) -> float:
    """The C-bound 1 - (1 - 2r)^2 / (1 - 2d) of a Gibbs risk r and a disagreement d, or 1 if r is 1/2 or more.

    It bounds the vote's risk on the rows that gave r and d. For new rows, use `bounds.c_bound`.

    Examples
    --------
    >>> round(c_bound(0.2, 0.3), 6)
    0.1
    """
    risk, disagreement = checks.check_share("risk", risk), checks.check_disagreement(disagreement)
    checks.check_same_vote(risk, disagreement)
    first, second = 1 - 2 * risk, 1 - 2 * disagreement
    if first <= 0 or second < _SMALLEST_SECOND_MOMENT:
        return 1.0
    return max(0.0, 1 - first**2 / second)


def _votes(outputs: ArrayLike, weights: ArrayLike) -> Floats:
    shares = checks.check_weights("weights", weights)
    votes: Floats = np.clip(checks.check_outputs(outputs, len(shares)) @ shares, -1.0, 1.0)
    return votes


def _margins(outputs: ArrayLike, labels: ArrayLike, weights: ArrayLike) -> Floats:
    votes = _votes(outputs, weights)
    return checks.check_labels(labels, len(votes)) * votes
