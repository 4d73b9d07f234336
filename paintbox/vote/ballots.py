"""From scikit-learn classifiers to voters, each of which gives every row a distribution over the classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import clone

from paintbox.samplers.arrays import Floats, Ints

_SHRINKAGE = 0.1  # keeps a calibration finite when the scores separate the classes


@dataclass(frozen=True)
class Ballots:
    """What the voters say of some rows. One constant voter for each class follows them, and is not stored."""

    cast: Floats  # (voters, rows, classes)

    def shares(self, weights: Floats) -> Floats:
        """Each class's share of the vote, as (rows, classes)."""
        voters = len(self.cast)
        return np.asarray(np.tensordot(weights[:voters], self.cast, 1) + weights[voters:])

    def support(self, codes: Ints) -> Floats:
        """What each voter gives to one class for each row, as (rows, voters). Code -1 gets nothing."""
        fitted = self.cast[:, np.arange(len(codes)), codes].T * (codes >= 0)[:, None]
        return np.hstack([fitted, codes[:, None] == np.arange(self.cast.shape[2])])

    def margins(self, codes: Ints) -> Floats:
        """2 p(y | x) - 1. If the vote errs, then y has at most half of it, so the mean margin is at most 0."""
        return np.asarray(np.clip(2 * self.support(codes) - 1, -1.0, 1.0))


class Voter:
    """One classifier on one view. It abstains, by a uniform distribution, on rows that lack the view.

    Probabilities are used as they are. Scores become softmax((a score + b) / temperature), with a slope a, and a
    threshold b for each class, learned from out-of-fold scores.
    """

    def __init__(self, template: Any, classes: Any, seed: int, temperature: float) -> None:
        self.classes, self.temperature = classes, temperature
        self.template = clone(template)
        if self.template is not template:
            options = self.template.get_params().items()
            unseeded = [name for name, value in options if name.endswith("random_state") and value is None]
            self.template.set_params(**dict.fromkeys(unseeded, seed))
        self.scored = hasattr(self.template, "decision_function")

    def fit(self, view: Any, codes: Ints, folds: Ints) -> Floats:
        """Fit on every row that has the view, and return the out-of-fold distributions."""
        present = has_view(view)
        raw = np.zeros((len(codes), len(self.classes)))
        answered = np.zeros(len(codes), dtype=bool)
        for fold in np.unique(folds[present]):
            inside, outside = present & (folds != fold), present & (folds == fold)
            if inside.any():
                raw[outside] = self._raw(self._learn(view, codes, inside), rows_of(view, outside))
                answered |= outside
        self.fitted = self._learn(view, codes, present) if present.any() else None
        if self.scored:
            self.calibration = _Calibration(raw[answered], codes[answered])
        return self._spread(raw[answered], answered)

    def __call__(self, view: Any) -> Floats:
        present = has_view(view) & (self.fitted is not None)
        raw = self._raw(self.fitted, rows_of(view, present)) if present.any() else np.empty(0)
        return self._spread(raw, present)

    def _learn(self, view: Any, codes: Ints, chosen: Any) -> Any:
        """A fitted classifier, or the code of the only class in these rows, which few classifiers would accept."""
        if np.ptp(codes[chosen]) == 0:
            return int(codes[chosen][0])
        classifier = clone(self.template)
        classifier.fit(rows_of(view, chosen), self.classes[codes[chosen]])
        return classifier

    def _raw(self, fitted: Any, view: Any) -> Floats:
        """Scores or probabilities for every class, of which the classifier may have met only some."""
        raw = np.full((view.shape[0], len(self.classes)), -np.inf if self.scored else 0.0)
        if isinstance(fitted, int):
            raw[:, fitted] = 1.0
            return raw
        known = np.asarray(fitted.classes_)
        if self.scored:
            said = np.asarray(fitted.decision_function(view), dtype=np.float64)
            said = np.column_stack([-said / 2, said / 2]) if said.ndim == 1 else said
        elif hasattr(fitted, "predict_proba"):
            said = np.asarray(fitted.predict_proba(view), dtype=np.float64)
        else:
            said = (np.asarray(fitted.predict(view))[:, None] == known).astype(np.float64)
        places = pd.Index(self.classes).get_indexer(pd.Index(known))
        if (places < 0).any():
            raise ValueError(
                f"{fitted!r} has the class {known[places < 0][0]!r}, which the fitted rows lack."
            )
        usable = said.shape == (len(raw), len(known)) and np.isfinite(said).all()
        if not usable or not (self.scored or ((said >= 0).all() and np.allclose(said.sum(axis=1), 1))):
            raise ValueError(
                f"{fitted!r} must give each row a finite score for each of its {len(known)} classes, or "
                "probabilities that sum to 1. Mend it, or choose another voter."
            )
        raw[:, places] = said
        return raw

    def _spread(self, raw: Floats, answered: Any) -> Floats:
        said = np.full((len(answered), len(self.classes)), 1 / len(self.classes))
        if answered.any() and self.scored:
            said[answered] = softmax(self.calibration(raw) / self.temperature, axis=1)
        elif answered.any():
            said[answered] = raw / raw.sum(axis=1, keepdims=True)
        return said


class _Calibration:
    """Penalised maximum likelihood for softmax(a score + b), with a >= 0. A score of -inf rules a class out."""

    def __init__(self, scores: Floats, codes: Ints) -> None:
        classes = scores.shape[1]
        self.centre, self.unit, self.line = np.zeros(classes), 1.0, np.r_[1.0, np.zeros(classes)]
        finite = np.isfinite(scores)
        informative = finite[np.arange(len(codes)), codes] & (finite.sum(axis=1) > 1)
        if not informative.any():
            return
        scores, truth = scores[informative], codes[informative, None] == np.arange(classes)
        self.centre = self._standard(scores).mean(axis=0)
        self.unit = float(self._standard(scores).std()) or 1.0
        standard, possible = self._standard(scores), np.isfinite(scores)

        def loss(line: Floats) -> tuple[float, Floats]:
            logs = log_softmax(np.where(possible, line[0] * standard + line[1:], -np.inf), axis=1)
            excess = np.exp(logs) - truth
            gradient = np.r_[(excess * standard).sum(), excess.sum(axis=0)] + _SHRINKAGE * line
            return _SHRINKAGE * line @ line / 2 - logs[truth].sum(), gradient

        limits = [(0, None)] + [(None, None)] * classes
        self.line = minimize(loss, self.line, jac=True, method="L-BFGS-B", bounds=limits).x

    def __call__(self, scores: Floats) -> Floats:
        logits = self.line[0] * self._standard(scores) + self.line[1:]
        return np.where(np.isfinite(scores), logits, -np.inf)

    def _standard(self, scores: Floats) -> Floats:
        finite = np.isfinite(scores)
        level = scores.mean(axis=1, where=finite, keepdims=True)
        return np.where(finite, (scores - level - self.centre) / self.unit, 0.0)


def has_view(view: Any) -> Any:
    """Whether each row has any cell of the view: one that is not missing or, if sparse, not zero either."""
    if not sparse.issparse(view):
        return ~np.asarray(pd.isna(view)).all(axis=1)
    filled = np.r_[0, np.cumsum((view.data != 0) & ~np.isnan(view.data))]
    return np.diff(filled[view.indptr]) > 0


def rows_of(X: Any, rows: Any) -> Any:
    """Some rows of a DataFrame, an array or a CSR matrix, by position or by mask."""
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def deal_folds(codes: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """A fold for each row. Each class is spread evenly, however few rows it has."""
    dealt = np.empty(len(codes), dtype=np.int64)
    dealt[np.lexsort((rng.random(len(codes)), codes))] = np.arange(len(codes)) % folds
    return dealt
