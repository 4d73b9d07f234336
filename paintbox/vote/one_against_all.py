"""What the paper's learners share: labels as tasks of one class against all, and scores back as labels."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from paintbox.samplers.arrays import Floats, Ints


class OneAgainstAll(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]  # scikit-learn has no annotations
    """A subclass sets `classes_` once nothing more can fail, and gives `_scores`: a column for each task."""

    classes_: Any

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    @abstractmethod
    def _scores(self, X: Any) -> Floats: ...

    def decision_function(self, X: Any) -> Floats:
        """Scores, with classes near -1 and +1. Two classes share one, which is positive for the second."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Any:
        """The class with the highest score. A tie goes to the first in `classes_`."""
        codes = winners(self._scores(X))
        return self.classes_[codes]

    def predict_proba(self, X: Any) -> Floats:
        """The scores, through a softmax. They rank as `predict` does, and are not calibrated.

        With two classes this is (1 + tanh(score)) / 2.
        """
        scores = self._scores(X)
        shares: Floats = softmax(np.hstack([-scores, scores]) if scores.shape[1] == 1 else 2 * scores, axis=1)
        # Far from every kernel's centre the scores are so small that the softmax rounds them to a tie.
        best = winners(scores)
        tied = np.flatnonzero(shares.argmax(axis=1) != best)
        shares[tied, best[tied]] = np.nextafter(shares[tied].max(axis=1), 1)
        return shares


def tasks(codes: Ints) -> Floats:
    """Labels of -1 and +1, a row for each class against the rest. Two classes make one task."""
    signs = np.where(codes == np.arange(codes.max() + 1)[:, None], 1.0, -1.0)
    return signs[1:] if len(signs) == 2 else signs


def winners(scores: Floats) -> Ints:
    """The position of the class that each row of the tasks' scores chooses."""
    return np.asarray(scores[:, 0] > 0 if scores.shape[1] == 1 else scores.argmax(axis=1), dtype=np.int64)
