"""Two-step late fusion: linear SVMs on each view, then a kernel machine on their scores."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.exceptions import FitFailedWarning
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from sklearn.utils import check_array, check_random_state
from sklearn.utils.extmath import safe_sparse_dot
from sklearn.utils.validation import validate_data

from paintbox.errors import DataError, warn
from paintbox.options import check_choice, check_count
from paintbox.samplers.arrays import Floats, Ints
from paintbox.vote.checks import check_positive
from paintbox.vote.cqboost import TOLERANCE, CqBoost, least_squares_scale
from paintbox.vote.one_against_all import OneAgainstAll, tasks, winners
from paintbox.vote.programs import SolverError, largest_margin, solve_cqboost
from paintbox.vote.reading import classes_of, names_of, read_new_X, read_X, read_y
from paintbox.vote.views import named_views, resolve_views, take

COSTS = (1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0, 1000.0)
GAMMAS = (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0)
MARGINS = (1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1)
# On unscaled columns a large C can keep libsvm busy for hours. At this limit it stops, and warns.
SVM_STEPS = 10**7


@dataclass(eq=False, repr=False)
class LateFusion(OneAgainstAll):
    """The two-step learner of Goyal et al. (2017). `MultiviewVote` is the one with a certificate.

    Three fifths of the rows train a linear SVM for each view and each C in `costs`. On the other two fifths,
    their scores are the input of a machine with an RBF kernel, whose settings are chosen by cross-validated
    accuracy. Ties go to the smallest gamma, then to the largest margin or the smallest C. Splits are
    stratified. Several classes are each taken against the rest, and the second level sees all their scores.
    Columns are not scaled, so scale them first.

    Parameters
    ----------
    views
        A dict from each view's name to its columns (names, positions, a slice or a mask), a list of such
        columns, a fit's `views`, or None for one view of everything.
    second_level
        "cqboost" or "svm".
    costs, gammas, margins
        The grids of the SVMs' C (at both levels), the kernel's gamma and CqBoost's margin: by default the
        paper's. An infeasible margin is passed over. So is one where the solver fails, with a warning.
    folds
        The number of folds.
    random_state
        Seeds the split and the folds.

    Attributes
    ----------
    classes_
        The labels, sorted.
    views_ : dict
        Each view's columns, by name if X has names.
    best_params_ : dict
        The chosen "gamma", and "margin" or "C".
    second_level_
        The second level, fitted.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(80, n_features=4, centers=2, random_state=0)
    >>> fusion = LateFusion(views={"a": [0, 1], "b": [2, 3]}, costs=[1], gammas=[0.01, 0.1], random_state=0)
    >>> fusion.fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.9
    True
    """

    views: Any = None
    _: KW_ONLY
    second_level: str = "cqboost"
    costs: Sequence[float] = COSTS
    gammas: Sequence[float] = GAMMAS
    margins: Sequence[float] = MARGINS
    folds: int = 5
    random_state: int | np.random.RandomState | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Train the first level, choose the second level's settings, and train it."""
        check_choice("second_level", self.second_level, ("cqboost", "svm"))
        costs, gammas, margins = (_grid(name, getattr(self, name)) for name in ("costs", "gammas", "margins"))
        folds = check_count("folds", self.folds, minimum=2)
        table = read_X(X)
        views = resolve_views(self.views, table)
        blocks = _blocks(table, views)
        classes, codes = classes_of(read_y(y, table.shape[0]))
        first, second = _split(classes, codes, check_random_state(self.random_state))

        machines = [_LinearSVMs(block[first], tasks(codes[first]), costs) for block in blocks]
        scores = np.hstack([svms.scores(block[second]) for svms, block in zip(machines, blocks, strict=True)])
        if self.second_level == "svm":
            gamma, cost = _select(svm_path, scores, codes[second], gammas, costs, folds)
            best = {"gamma": gamma, "C": cost}
            final = OneVsRestClassifier(SVC(**best, max_iter=SVM_STEPS))
        else:
            gamma, margin = _select(_cqboost_path, scores, codes[second], gammas, margins[::-1], folds)
            best = {"gamma": gamma, "margin": margin}
            final = CqBoost(gamma=gamma, margin=margin)
        final.fit(scores, codes[second])

        validate_data(self, table, skip_check_array=True)
        self._machines, self._positions, self._names = machines, views, names_of(table)
        self.views_, self.best_params_, self.second_level_ = named_views(views, table), best, final
        self.classes_ = classes
        return self

    def _scores(self, X: Any) -> Floats:
        blocks = _blocks(read_new_X(self, X), self._positions)
        scores = np.hstack([svms.scores(block) for svms, block in zip(self._machines, blocks, strict=True)])
        return np.asarray(self.second_level_.decision_function(scores)).reshape(len(scores), -1)


class _LinearSVMs:
    """One view's SVMs, for each task and cost, in dual form: wide sparse rows need no dense coefficients."""

    def __init__(self, rows: Any, signs: Floats, costs: list[float]) -> None:
        kernel = safe_sparse_dot(rows, rows.T, dense_output=True)
        fits = [fit for labels in signs for fit in svm_path(kernel, labels, costs)]
        self.rows = rows
        self.duals, self.intercepts = (np.array(part) for part in zip(*fits, strict=True))

    def scores(self, rows: Any) -> Floats:
        kernel = safe_sparse_dot(rows, self.rows.T, dense_output=True)
        return np.asarray(kernel @ self.duals.T + self.intercepts)


def svm_path(kernel: Floats, labels: Floats, costs: Sequence[float]) -> Iterator[tuple[Floats, float]]:
    """The rows' coefficients and the intercept of an SVM, for each of the rising `costs`."""
    bounded = True
    for cost in costs:
        if bounded:  # once no coefficient reaches C, a larger C changes nothing
            with config_context(assume_finite=True, skip_parameter_validation=True):
                svm = SVC(C=cost, kernel="precomputed", max_iter=SVM_STEPS, random_state=0)
                svm.fit(kernel, labels.astype(int))
            duals = np.zeros(len(labels))
            duals[svm.support_] = svm.dual_coef_[0]
            bounded = np.abs(duals).max() >= cost
        yield duals, float(svm.intercept_[0])


def _cqboost_path(kernel: Floats, labels: Floats, margins: Sequence[float]) -> Iterator[tuple[Floats, float]]:
    """The same for CqBoost and falling `margins`. The intercept is 0, or NaN where there is no solution."""
    agreement = kernel * labels[:, None]
    largest, weights = largest_margin(agreement), None
    for margin in margins:
        fit = np.zeros(len(labels)), np.nan
        if margin <= largest:
            try:
                weights = solve_cqboost(agreement, margin, tol=TOLERANCE, guess=weights)
                fit = weights * least_squares_scale(agreement @ weights), 0.0
            except SolverError as error:
                warn(f"LateFusion passed over one setting. {error}", FitFailedWarning)
        yield fit


def _select(
    path: Any, scores: Floats, codes: Ints, gammas: list[float], values: list[float], folds: int
) -> tuple[float, float]:
    """The first gamma and value of `path` with the most right answers. Rows come sorted by class."""
    distances, signs = cdist(scores, scores, "sqeuclidean"), tasks(codes)
    fold_of = np.arange(len(codes)) % folds
    # A fold that holds all the rows of a class would leave none to learn it from.
    held_out = [held for fold in np.unique(fold_of) if set(codes[~(held := fold_of == fold)]) == set(codes)]
    right = np.zeros((len(gammas), len(values)))
    for counts, gamma in zip(right, gammas, strict=True):
        kernel = np.exp(-gamma * distances)
        if path is _cqboost_path:  # the winner is refitted on all these rows
            largest = min(largest_margin(kernel * labels[:, None]) for labels in signs)
            counts[np.array(values) > largest] = np.nan
        for held in held_out:
            inner, across = kernel[np.ix_(~held, ~held)], kernel[np.ix_(held, ~held)]
            paths = [path(inner, labels[~held], values) for labels in signs]
            for place, fits in enumerate(zip(*paths, strict=True)):
                votes = np.column_stack([across @ weights + intercept for weights, intercept in fits])
                counts[place] += np.nan if np.isnan(votes).any() else (winners(votes) == codes[held]).sum()
    if np.isnan(right).all():
        largest = max(
            min(
                largest_margin(np.exp(-gamma * distances[np.ix_(kept, kept)]) * labels[kept, None])
                for kept in [fold_of >= 0, *(~held for held in held_out)]
                for labels in signs
            )
            for gamma in gammas
        )
        if min(values) <= largest:
            raise SolverError("CqBoost's solver failed at every feasible setting. The warnings say how.")
        raise ValueError(
            f"Every one of margins is infeasible: the largest feasible margin is {largest!r}. "
            "Add a smaller one, or other gammas."
        )
    row, column = divmod(int(np.nanargmax(right)), len(values))
    return gammas[row], values[column]


def _split(classes: Any, codes: Ints, random: np.random.RandomState) -> tuple[Ints, Ints]:
    """The rows of the two levels, each sorted by class, and shuffled within it."""
    counts = np.bincount(codes)
    if counts.min() < 3:
        raise DataError(
            f"Class {classes.tolist()[counts.argmin()]!r} has {counts.min()} row(s), too few to share between "
            "two levels. Give it at least 3, or leave it out."
        )
    order = np.lexsort((random.permutation(len(codes)), codes))
    later = np.isin(np.arange(len(codes)) % 5, (1, 3))
    return order[~later], order[later]


def _grid(name: str, values: Any) -> list[float]:
    if np.ndim(values) != 1 or not len(values):
        raise ValueError(f"{name} must be a list of one or more positive numbers, not {values!r}.")
    return sorted({check_positive(f"Each of {name}", value) for value in values})


def _blocks(table: Any, views: dict[Hashable, Ints]) -> list[Any]:
    blocks = []
    for view, positions in views.items():
        try:
            block = check_array(
                take(table, positions), accept_sparse="csr", dtype=np.float64, ensure_all_finite="allow-nan"
            )
        except ValueError as error:
            raise DataError(f"View {view!r} must hold finite numbers: {error}") from error
        if np.isnan(block.data if sparse.issparse(block) else block).any():
            row = np.isnan(block @ np.ones(block.shape[1])).argmax()
            raise DataError(
                f"Row {row} has NaN in view {view!r}, and LateFusion needs every view of every row. "
                "Impute them, or use MultiviewVote, which takes rows that lack a whole view."
            )
        blocks.append(block)
    return blocks
