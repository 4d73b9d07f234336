"""CqBoost and MinCq: weighted votes that minimise the C-bound on their training rows."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from paintbox.options import check_choice
from paintbox.samplers.arrays import Floats
from paintbox.vote.checks import check_outputs, check_positive
from paintbox.vote.one_against_all import OneAgainstAll, tasks
from paintbox.vote.programs import largest_margin, solve_cqboost, solve_mincq
from paintbox.vote.reading import classes_of, read_y

VOTERS = ("rbf", "stumps", "precomputed")
STUMPS = 10  # for each column
TOLERANCE = 1e-4


@dataclass(eq=False, repr=False, kw_only=True)
class _MarginVote(OneAgainstAll):
    margin: float
    voters: str = "rbf"
    gamma: float | str = "scale"
    tol: float = TOLERANCE
    _box = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.voters == "rbf"
        return tags

    @abstractmethod
    def _solve(self, agreement: Floats) -> Floats:
        """The signed weights for one task."""

    def fit(self, X: Any, y: Any) -> Self:
        """Weigh the voters, for each class against the rest."""
        check_positive("margin", self.margin)
        check_positive("tol", self.tol)
        check_choice("voters", self.voters, VOTERS)
        if sparse.issparse(X) and self.voters != "rbf":
            raise TypeError(f"voters={self.voters!r} would make sparse X dense. Use voters='rbf'.")
        rows = check_array(X, accept_sparse="csr", dtype=np.float64, estimator=self, input_name="X")
        classes, codes = classes_of(read_y(y, rows.shape[0]))
        voters = _Voters(self.voters, rows, self.gamma)
        outputs, signs = voters.outputs(rows), tasks(codes)
        largest = min(largest_margin(outputs * labels[:, None], box=self._box) for labels in signs)
        if self.margin > largest:
            remedy = "Lower it, or use other voters." if largest else "No voter leans to a class: use others."
            raise ValueError(
                f"margin={self.margin:g} is infeasible: the largest feasible margin is {largest!r}. {remedy}"
            )
        weights = np.array([self._solve(outputs * labels[:, None]) for labels in signs])

        validate_data(self, X, skip_check_array=True)
        margins = signs * (weights @ outputs.T)
        self._voters, self._scale = voters, least_squares_scale(margins)
        self.weights_ = weights
        self.c_bound_ = np.maximum(0, 1 - margins.mean(axis=1) * self._scale)
        self.classes_ = classes
        return self

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        formats = "csr" if self._voters.kind == "rbf" else False
        rows = validate_data(self, X, reset=False, accept_sparse=formats, dtype=np.float64)
        return np.asarray(self._voters.outputs(rows) @ self.weights_.T * self._scale)


@dataclass(eq=False, repr=False, kw_only=True)
class CqBoost(_MarginVote):
    """A sparse weighted vote that minimises the C-bound, by column generation (Roy et al., 2016).

    With margins M_i = y_i sum_j w_j h_j(x_i), it minimises mean(M^2) subject to mean(M) = `margin` and
    sum |w_j| <= 1. That is a distribution over the voters and their opposites. Several classes are each
    taken against the rest.

    Parameters
    ----------
    margin
        The paper's mu. A larger one keeps fewer voters. It can be at most the best voter's mean margin.
    voters
        "rbf" has a voter exp(-gamma |x - x_j|^2) for each training row. "stumps" has a constant voter, then ten
        thresholds at quantiles of each column. With "precomputed", X holds the voters' outputs, in [-1, 1]:
        positive for the second of two classes. Only "rbf" takes sparse X.
    gamma
        The kernel's width. "scale" is 1 / (columns * variance of X).
    tol
        The objective is proved to be within this share of the optimum, or `fit` raises a RuntimeError.
    stopping
        "absolute" is the published rule: voters enter one at a time until the duality gap is below `tol`
        itself. The objective is about `margin` squared, so with a small margin that stops far from the optimum.

    Attributes
    ----------
    classes_
        The labels, sorted.
    weights_ : ndarray of shape (tasks, voters)
        The signed weights w. Two classes make one task, and more make one each.
    c_bound_ : ndarray of shape (tasks,)
        1 - mean(M)^2 / mean(M^2) on the training rows. It is no guarantee for new rows.

    Examples
    --------
    >>> outputs = [[1, 1, -1], [1, -1, 1], [-1, 1, 1], [-1, -1, -1], [-1, -1, 1], [-1, 1, 1]]
    >>> vote = CqBoost(margin=0.5, voters="precomputed").fit(outputs, [1, 1, 1, 0, 0, 0])
    >>> vote.weights_.round(3), vote.c_bound_.round(3)
    (array([[0.625, 0.25 , 0.125]]), array([0.4]))
    """

    margin: float = 0.01
    stopping: str = "relative"

    def _solve(self, agreement: Floats) -> Floats:
        check_choice("stopping", self.stopping, ("relative", "absolute"))
        return solve_cqboost(agreement, self.margin, tol=self.tol, absolute=self.stopping == "absolute")


@dataclass(eq=False, repr=False, kw_only=True)
class MinCq(_MarginVote):
    """A dense weighted vote that minimises the C-bound (Laviolette et al., 2011).

    It minimises mean(M^2) subject to mean(M) = `margin`, as `CqBoost` does, but with every |w_j| at most one
    over the number of voters. So `margin` can be at most the voters' average absolute mean margin. The other
    parameters and the attributes are those of `CqBoost`.

    Examples
    --------
    >>> MinCq().fit([[0.0], [1.0], [4.0], [5.0]], ["low", "low", "high", "high"]).predict([[0.5], [4.5]]).tolist()
    ['low', 'high']
    """

    margin: float = 0.001
    _box = True

    def _solve(self, agreement: Floats) -> Floats:
        return solve_mincq(agreement, self.margin, tol=self.tol)


def least_squares_scale(margins: Floats) -> Floats:
    """The factor that brings each task's vote closest to its labels, so that tasks can be compared."""
    return np.asarray(margins.mean(axis=-1) / (margins**2).mean(axis=-1))


class _Voters:
    def __init__(self, kind: str, rows: Any, gamma: float | str) -> None:
        self.kind = kind
        if kind == "rbf":
            self.centres = rows.copy()
            if isinstance(gamma, str) and gamma == "scale":
                spread = (
                    rows.multiply(rows).mean() - rows.mean() ** 2 if sparse.issparse(rows) else rows.var()
                )
                self.gamma = 1 / (rows.shape[1] * spread) if spread > 0 else 1.0
            else:
                self.gamma = check_positive("gamma, unless it is 'scale',", gamma)
        elif kind == "stumps":
            self.thresholds = np.quantile(rows, np.arange(1, STUMPS + 1) / (STUMPS + 1), axis=0).T

    def outputs(self, rows: Any) -> Floats:
        if self.kind == "rbf":
            return np.asarray(rbf_kernel(rows, self.centres, gamma=self.gamma))
        if self.kind == "stumps":
            above = (rows[:, :, None] > self.thresholds).reshape(len(rows), -1)
            return np.hstack([np.ones((len(rows), 1)), np.where(above, 1.0, -1.0)])
        return check_outputs(rows, rows.shape[1])
