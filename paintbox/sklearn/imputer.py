"""CrossCat as an imputer."""

import sys
from typing import Any, Self, cast

import pandas as pd
from sklearn import get_config
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from paintbox.core.questions.answers import imputed
from paintbox.core.questions.relating import with_implied
from paintbox.options import generator
from paintbox.sklearn.base import CrossCatEstimator


class CrossCatImputer(OneToOneFeatureMixin, TransformerMixin, CrossCatEstimator):  # type: ignore[misc]
    """Fill in missing cells from the rest of each row, as `CrossCatFit.impute` does for new rows.

    A column that was set aside is filled by any exact sum that fixes it, or else with its commonest value. A question that the table
    skips for some rows is filled too, since the next step of a pipeline could take no blank.

    Parameters
    ----------
    model : Multiview or CrossCat, optional
        By default `Multiview()`, as in `paintbox.fit`. An array's columns are named 0, 1, ... in its options.
    chains, warmup, draws : int
        As in `paintbox.fit`.
    n_jobs : int, optional
        Threads: one by default, and -1 for one per core. Results do not depend on it.
    random_state : int or RandomState, optional

    Attributes
    ----------
    fit_ : CrossCatFit
        The whole posterior, with its diagnostics.

    Examples
    --------
    >>> X = [[0.1, "a"], [9.8, "b"], [0.3, "a"], [9.5, "b"], [0.2, "a"], [9.9, "b"], [0.0, "a"]] * 6
    >>> CrossCatImputer(chains=2, draws=30, random_state=0).fit(X).transform([[9.7, None]])
    array([[9.7, 'b']], dtype=object)
    """

    def fit(self, X: Any, y: object = None) -> Self:
        """Draw from the posterior. `y` is ignored."""
        result = self._sample(X)
        counts = {name: result.table[name].value_counts() for name in result.set_aside}
        self._adopt(X, result)
        self._commonest = {name: count.idxmax() for name, count in counts.items() if count.any()}
        return self

    def transform(self, X: Any) -> Any:
        """The rows, filled in. Named columns come back in a DataFrame, which keeps their dtypes; others in an array."""
        rows = self._rows(X)
        best = imputed(self.fit_._predictor, rows, None, generator(0), skip=False)
        filled = with_implied(self.fit_._table, cast(pd.DataFrame, best)).fillna(self._commonest)
        if not (hasattr(X, "columns") and hasattr(self, "feature_names_in_")):
            return filled.infer_objects().to_numpy(copy=True)
        asked = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        if type(X).__module__.startswith("polars") and asked != "pandas":
            decimals = [name for name, dtype in X.schema.items() if dtype.is_decimal()]
            filled = filled.astype(dict.fromkeys(decimals, float))
            return (
                sys.modules["polars"]
                .from_pandas(filled)
                .cast({name: own for name, own in X.schema.items() if str(own) != "Null"})
            )
        return filled
