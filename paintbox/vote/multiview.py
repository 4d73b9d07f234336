"""A two-level vote over views and their voters, with a certificate."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from paintbox.errors import DataError
from paintbox.options import as_number, check_choice, check_count, suggest
from paintbox.samplers.arrays import Floats
from paintbox.vote import bounds, checks, leaks, panel, weighting
from paintbox.vote.ballots import Ballots, Voter, deal_folds, rows_of
from paintbox.vote.certificate import BOUNDS, Certificate, pac_bayes
from paintbox.vote.discovery import discover
from paintbox.vote.hierarchy import Hierarchy
from paintbox.vote.reading import names_of, read_new_X, read_X, read_y
from paintbox.vote.views import named_views, resolve_views, take

OBJECTIVES = ("out_of_fold", *weighting.CERTIFIED)
# Among several classes, a sure voter hides its second choice, so soft voters make a more accurate vote. The
# certified objectives need wide margins, and leave them sure.
_TEMPERATURE = 5.0


@dataclass(eq=False, repr=False)
class MultiviewVote(ClassifierMixin, BaseEstimator):  # type: ignore[misc]  # scikit-learn has no annotations
    """A weighted vote over views, and over classifiers in each view, whose error can be certified.

    Class c gets the share sum_v rho(v) sum_h Q_v(h) p_h(c | x_v), and the largest share wins. A last view holds
    a constant voter for each class, which moves the threshold when classes are unbalanced.

    Parameters
    ----------
    views : dict, list, Series or "discover", optional
        Each view's columns, as names, positions, a slice or a mask; or a fit's `views`; or "discover", to find
        them with `paintbox.fit` on rows that are not held out. By default, one view of every column.
    voters : classifier, list, or dict of either by view, optional
        Put any preprocessing inside them. By default, three for each view that do their own.
    objective : {"out_of_fold", "first_order", "tandem", "c_bound"}
        By default the weights minimise the C-bound of out-of-fold outputs, and the held-out rows only certify.
        The others minimise that PAC-Bayesian bound on the held-out rows.
    holdout : float
        The share of rows kept to certify, drawn at random before anything is learned. They never fit a voter.
    folds : int
        For the out-of-fold outputs.
    discovery : dict, optional
        Options of `paintbox.fit`, for `views="discover"`. By default it has one thread and no bar.
    random_state : int or RandomState, optional
        It also seeds the voters that have no seed.

    Attributes
    ----------
    by_view_ : DataFrame
        Each view's weight; its Gibbs risk, disagreement and error out of fold; and the share of rows that lack it.
    views_ : dict
        Each view's columns, by name if X has names.
    voters_ : dict
        Each view's fitted classifiers, with None for one whose rows had fewer than two classes.
    posterior_ : Hierarchy
        The weights rho and Q_v, in the order of `by_view_`. The prior is uniform at both levels.
    holdout_rows_ : ndarray
        The positions of the held-out rows.
    discovery_ : CrossCatFit or None
    classes_ : ndarray

    Examples
    --------
    >>> from paintbox.datasets import penguins
    >>> views = {"bill": ["bill_length_mm", "bill_depth_mm"], "place": ["island"]}
    >>> X = penguins()
    >>> y = X.pop("species")
    >>> certificate = MultiviewVote(views, random_state=0).fit(X, y).certificate(delta=0.05)
    >>> certificate.error < certificate.bound < 0.15 < certificate.baseline
    True
    """

    views: Any = None
    _: KW_ONLY
    voters: Any = None
    objective: str = "out_of_fold"
    holdout: float = 0.2
    folds: int = 5
    discovery: Mapping[str, Any] | None = None
    random_state: int | np.random.RandomState | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "posterior_")

    def fit(self, X: Any, y: Any) -> Self:
        """Hold out rows, fit the voters on the others, and learn the weights. A failure changes nothing."""
        self._check_options()
        X = read_X(X)
        y = read_y(y, X.shape[0])
        validate_data(BaseEstimator(), X, skip_check_array=True)  # refuse bad names before any work
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        held, rest = np.split(rng.permutation(len(y)), [math.ceil(round(self.holdout * len(y), 6))])
        held, classes = np.sort(held), panel.voted_classes(y, rest)
        codes, training = panel.class_codes(classes, y), rows_of(X, rest)

        found = discover(training, self.discovery, _seed(rng)) if isinstance(self.views, str) else None
        positions = resolve_views(self.views if found is None else found.views, X)
        views = {name: take(training, columns) for name, columns in positions.items()}
        templates = panel.voters_by_view(self.voters, views)
        void = leaks.why_void(self.views, (each for some in templates.values() for each in some), len(held))
        temperature = _TEMPERATURE if len(classes) > 2 and self.objective == "out_of_fold" else 1.0
        voters = {
            name: [Voter(each, classes, _seed(rng), temperature) for each in templates[name]]
            for name in views
        }
        out_of_fold = panel.fit_voters(voters, views, codes[rest], deal_folds(codes[rest], self.folds, rng))

        prior = Hierarchy.uniform([*map(len, voters.values()), len(classes)])
        held_ballots = panel.poll(voters, positions, rows_of(X, held)) if len(held) else None
        if held_ballots is not None and self.objective in weighting.CERTIFIED:
            weights = weighting.least_bound(held_ballots.margins(codes[held]), prior.flat, self.objective)
        else:
            weights = weighting.least_c_bound(out_of_fold, codes[rest], prior.flat)
        posterior, hashes = Hierarchy.from_flat(weights, prior.sizes), leaks.fingerprints(X)

        validate_data(self, X, skip_check_array=True)
        self._voters, self._positions, self._classes = voters, positions, classes
        self._held, self._void, self._objective = (held_ballots, y[held]), void, self.objective
        self._prints, self._training_prints = hashes, hashes[rest]
        self._power = weighting.best_power(out_of_fold.shares(posterior.flat), codes[rest])
        self.classes_, self.holdout_rows_, self.discovery_ = np.unique(y), held, found
        self._names, self.views_, self.posterior_ = names_of(X), named_views(positions, X), posterior
        self.voters_ = {
            name: [None if isinstance(each.fitted, int) else each.fitted for each in some]
            for name, some in voters.items()
        }
        self.by_view_ = panel.tabulate(out_of_fold, codes[rest], posterior, views)
        return self

    def predict(self, X: Any) -> Any:
        """The class with the largest share of the vote. A tie goes to the class that was commonest."""
        winners = self._ballots(X).shares(self.posterior_.flat).argmax(axis=1)
        return self._classes[winners]

    def predict_proba(self, X: Any) -> Floats:
        """The shares of the vote, raised to a power learned out of fold, so that they can be read as chances."""
        shares = self._ballots(X).shares(self.posterior_.flat)
        chances = np.exp(weighting.sharpened(shares, self._power))
        chances[np.arange(len(shares)), shares.argmax(axis=1)] += 1e-12  # break ties as `predict` does
        every = np.zeros((len(shares), len(self.classes_)))
        chances /= chances.sum(axis=1, keepdims=True)
        every[:, panel.class_codes(self.classes_, self._classes)] = chances
        return every

    def certificate(
        self,
        *,
        delta: float = 0.05,
        X: Any = None,
        y: Any = None,
        unlabelled: Any = None,
        kind: str | None = None,
        compared: int = 1,
    ) -> Certificate:
        """Bound the error of `predict` on new rows, with probability at least 1 - delta.

        The rows must be independent draws from the population of those new rows. Whatever saw them before `fit`
        voids the bound, and cannot be detected: a scaler, selector or resampler earlier in a `Pipeline`, say.
        Put such steps inside the voters.

        Parameters
        ----------
        delta : float
        X, y : optional
            Fresh rows to certify on, in place of the held-out ones. Nothing in the vote may depend on them.
        unlabelled : optional
            Fresh rows without labels, which give the C-bound its disagreement. For two classes only.
        kind : {"holdout", "first_order", "tandem", "c_bound"}, optional
            By default "c_bound" with `unlabelled`; the objective's bound if the certifying rows gave the
            weights; and otherwise "holdout". Choose before looking, or count the choices in `compared`.
        compared : int
            The number of settings among which this one was chosen with sight of the certifying rows, such as the
            candidates of a `GridSearchCV`. The bound is taken at delta / compared.

        Raises
        ------
        ValueError
            If a setting voids the certificate. It gives the reason and the remedies.
        """
        check_is_fitted(self)
        delta, compared = checks.check_delta(delta), check_count("compared", compared)
        fresh = X is not None or y is not None
        kind = self._kind(kind, fresh, unlabelled is not None)
        if fresh:
            if X is None or y is None:
                raise ValueError("Give both X and y. Rows without labels go in unlabelled=.")
            ballots = self._unseen("X", X, self._prints)
            labels = read_y(y, ballots.cast.shape[1])
        elif self._void or self._held[0] is None:
            raise ValueError(f"No certificate. {self._void}")
        else:
            ballots, labels = self._held[0], self._held[1]
        codes, weights, extra = panel.class_codes(self._classes, labels), self.posterior_.flat, None
        if (codes < 0).all() and fresh:
            raise DataError(f"y has none of the vote's classes. {suggest(labels[0], self.classes_.tolist())}")
        if unlabelled is not None:
            if len(self.classes_) > 2 or (codes < 0).any():
                raise ValueError(
                    "No certificate: with more than two classes the disagreement depends on the labels. "
                    "Leave out unlabelled."
                )
            others = self._unseen("unlabelled", unlabelled, self._training_prints)
            extra = others.margins(np.zeros(others.cast.shape[1], dtype=np.int64))
        errors, level = int((ballots.shares(weights).argmax(axis=1) != codes).sum()), delta / compared
        if kind == "holdout":
            bound = bounds.holdout(errors, rows=len(codes), delta=level)
        else:
            divergence = self.posterior_.divergence(Hierarchy.uniform(self.posterior_.sizes))
            margins = ballots.margins(codes)
            bound = pac_bayes(kind, margins, weights, divergence=divergence, delta=level, unlabelled=extra)
        return Certificate(
            bound=bound,
            delta=delta,
            kind=kind,
            rows=len(codes),
            error=errors / len(codes),
            baseline=1 - int(np.unique(labels, return_counts=True)[1].max()) / len(codes),
            unlabelled_rows=0 if extra is None else len(extra),
            compared=compared,
        )

    def _kind(self, kind: str | None, fresh: bool, semi_supervised: bool) -> str:
        gave_weights = not fresh and self._objective in weighting.CERTIFIED
        if kind is None:
            return "c_bound" if semi_supervised else self._objective if gave_weights else "holdout"
        check_choice("kind", kind, BOUNDS)
        if semi_supervised and kind != "c_bound":
            raise ValueError("Only kind='c_bound' can use unlabelled rows. Leave out one of the two.")
        if gave_weights and kind == "holdout":
            raise ValueError(
                f"No hold-out bound: with objective={self._objective!r} the weights were learned on the held-out "
                f"rows. Leave out kind, or fit with objective='out_of_fold'. {leaks.FRESH}"
            )
        return kind

    def _check_options(self) -> None:
        check_choice("objective", self.objective, OBJECTIVES)
        if not 0 <= as_number("holdout", self.holdout) < 1:
            raise ValueError(f"holdout must be a share of the rows, from 0 to below 1, not {self.holdout}.")
        if self.objective in weighting.CERTIFIED and self.holdout < 1e-6:
            raise ValueError(f"objective={self.objective!r} learns on held-out rows. Set holdout above 0.")
        if isinstance(self.views, str) and self.views != "discover":
            raise ValueError(f"views={self.views!r} is unknown. Give 'discover', or a dict of columns.")
        if not (self.discovery is None or isinstance(self.discovery, Mapping)):
            raise TypeError(f"discovery must be a dict of options for pb.fit, not {self.discovery!r}.")
        check_count("folds", self.folds, minimum=2)

    def _ballots(self, X: Any) -> Ballots:
        X = read_new_X(self, X)
        return panel.poll(self._voters, self._positions, X)

    def _unseen(self, name: str, X: Any, seen: Any) -> Ballots:
        ballots = self._ballots(X)
        leaks.check_unseen(name, leaks.fingerprints(read_X(X)), seen)
        return ballots


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31 - 1))
