"""CrossCat as a clusterer, a transformer and a density estimator."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClusterMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from paintbox.core.questions.conditions import position_of
from paintbox.samplers.arrays import Floats, Ints
from paintbox.sklearn.base import CrossCatEstimator


@dataclass(eq=False, repr=False, kw_only=True)
class CrossCatClustering(ClusterMixin, TransformerMixin, CrossCatEstimator):  # type: ignore[misc]
    """Cluster the rows in several ways at once. Columns may be of mixed types, and cells may be missing.

    scikit-learn expects one clustering, so `labels_`, `predict` and `predict_proba` are those of one view.
    `transform` covers every view. These are the model's clusters, which new rows can join; for the groups that
    a person would see, use ``fit_.segments()``.

    Parameters
    ----------
    model : Multiview or CrossCat, optional
        By default `Multiview()`, as in `paintbox.fit`. An array's columns are named 0, 1, ... in its options,
        which include ``adjust_for=``, ``sources=``, ``same=``, ``different=`` and ``labels=``. X may also be a sparse
        matrix of counts, or a list of arrays, each a source.
    context : column, optional
        The view that holds this column gives the labels. By default, the largest view with more than one cluster.
    chains, warmup, draws : int
        As in `paintbox.fit`.
    n_jobs : int, optional
        Threads: one by default, and -1 for one per core. Results do not depend on it.
    random_state : int or RandomState, optional

    Attributes
    ----------
    fit_ : CrossCatFit
        The whole posterior, with its diagnostics.
    views_ : Series
        The view of each modelled column.
    view_ : int
        The view that gives the labels.
    labels_ : ndarray of shape (rows,)

    Examples
    --------
    >>> X = [[0.1, "a"], [9.8, "b"], [0.3, "a"], [9.5, "b"], [0.2, "a"], [9.9, "b"], [0.0, "a"]] * 6
    >>> CrossCatClustering(chains=2, draws=30, random_state=0).fit(X).predict([[0.2, "a"], [9.7, None]])
    array([0, 1])
    """

    context: Hashable = None

    def fit(self, X: Any, y: object = None) -> Self:
        """Draw from the posterior. `y` is ignored."""
        result = self._sample(X)
        views, clusters = result.views, result.clusters
        if self.context is None:
            view = int(np.argmax(clusters.max() > 0))
        else:
            view = int(result._estimate.views[position_of(result._table, self.context)])
        self._adopt(X, result)
        self.views_, self.view_, self.labels_ = views, view, clusters[view].to_numpy(copy=True)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each cluster of `view_`, given that the row joins one of them."""
        return self._probabilities(self._rows(X), self.view_)

    def predict(self, X: Any) -> Ints:
        """The most probable cluster of `view_`."""
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def transform(self, X: Any) -> Floats:
        """The probabilities of every view's clusters, side by side. Each view's sum to 1."""
        rows = self._rows(X)
        return np.hstack([self._probabilities(rows, view) for view in range(self.views_.max() + 1)])

    def score_samples(self, X: Any) -> Floats:
        """The log posterior predictive density of each row."""
        rows = self._rows(X)
        return np.array(self.fit_.logpdf(rows), dtype=np.float64)

    def score(self, X: Any, y: object = None) -> float:
        """The mean of `score_samples`. `y` is ignored."""
        return float(self.score_samples(X).mean())

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The columns of `transform`: view0_cluster0, view0_cluster1, and so on."""
        check_is_fitted(self)
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # refuses other names
        last = self.fit_.clusters.max()
        return np.array(
            [f"view{v}_cluster{k}" for v, top in last.items() for k in range(top + 1)], dtype=object
        )

    def _probabilities(self, rows: object, view: int) -> Floats:
        shares = self.fit_.cluster_probabilities(rows, view=view).to_numpy()[:, :-1]
        shares = np.maximum(shares, np.finfo(float).tiny)  # far from every cluster, they are all alike
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))
