"""What the estimators share: scikit-learn's conventions for options and input, around `paintbox.fit`."""

from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from paintbox.core.fitting import fit_model
from paintbox.models.crosscat.model import CrossCat
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.multiview.model import Multiview
from paintbox.options import suggest
from paintbox.tables.reading import read_rows, read_table
from paintbox.tables.sources import as_one_table, is_list_of_tables, is_sparse


@dataclass(eq=False, repr=False)
class CrossCatEstimator(BaseEstimator):  # type: ignore[misc]  # scikit-learn has no annotations
    model: CrossCat | None = None
    _: KW_ONLY
    chains: int = 4
    warmup: int | None = None
    draws: int | None = None
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With `deep`, also the model's options, as ``model__views`` and so on."""
        model = Multiview() if self.model is None else self.model
        options = fields(model) if deep and isinstance(model, CrossCat) else ()
        return {
            **super().get_params(deep),
            **{f"model__{one.name}": getattr(model, one.name) for one in options},
        }

    def set_params(self, **params: Any) -> Self:
        """A model cannot be changed, so one with other options takes its place."""
        options = {
            name.removeprefix("model__"): params.pop(name)
            for name in list(params)
            if name.startswith("model__")
        }
        super().set_params(**params)
        model = Multiview() if self.model is None else self.model
        for name in options.keys() - {one.name for one in fields(model)} if options else ():
            raise ValueError(
                f"The model has no option {name!r}. {suggest(name, (one.name for one in fields(model)))}"
            )
        if changed := {name: value for name, value in options.items() if value is not getattr(model, name)}:
            self.model = replace(model, **changed)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

    def _sample(self, X: Any) -> CrossCatFit:
        """Fit the model, and leave the estimator as it is: `_adopt` comes once nothing more can fail."""
        if not (self.model is None or isinstance(self.model, CrossCat)):
            raise TypeError(f"model must be a pb.Multiview, a pb.CrossCat or None, not {self.model!r}.")
        frame = self._frame(X, fewest=2)
        return fit_model(
            frame,
            self.model or Multiview(),
            chains=self.chains,
            warmup=self.warmup,
            draws=self.draws,
            workers=effective_n_jobs(self.n_jobs),
            progress=False,
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
        )

    def _adopt(self, X: Any, result: CrossCatFit) -> None:
        validate_data(self, X if hasattr(X, "columns") else _shaped(X, result.table), skip_check_array=True)
        self.fit_ = result

    def _rows(self, X: Any) -> Any:
        """New rows, under the fitted table's column names; but sparse ones, and a list of sources, as they are."""
        check_is_fitted(self)
        if is_list_of_tables(X) or (is_sparse(X) and not self.fit_._seen.in_pieces):
            validate_data(self, _shaped(X, None), reset=False, skip_check_array=True)
            return X
        frame = (
            read_rows(X, self.fit_.table, self.fit_._table.habits)
            if hasattr(X, "columns")
            else self._frame(X, fewest=1)
        )
        frame = as_one_table(frame)
        validate_data(self, frame, reset=False, skip_check_array=True)
        return frame.set_axis(self.fit_.table.columns, axis=1)

    def _frame(self, X: Any, fewest: int) -> Any:
        """Tables keep their columns' dtypes, which one array could not."""
        if is_list_of_tables(X) or (is_sparse(X) and hasattr(X, "columns")):
            return X
        if hasattr(X, "columns") or np.ma.isMaskedArray(X):
            return read_table(X)
        array = check_array(
            np.array(X, dtype=object) if isinstance(X, list | tuple) else X,  # or numbers would become text
            dtype=None,
            accept_sparse="csr",
            ensure_all_finite="allow-nan",
            ensure_min_samples=fewest,
            estimator=self,
        )
        if is_sparse(array):
            return array
        if array.dtype == object:
            for cell in array.flat:
                if not pd.api.types.is_scalar(cell):
                    raise TypeError(f"Each cell of the argument must be a string or a number, not {cell!r}.")
        return pd.DataFrame(array).infer_objects()


def _shaped(X: Any, otherwise: Any) -> Any:
    """Something as wide as X, from which scikit-learn counts the features."""
    if is_list_of_tables(X):
        return np.empty((0, sum(np.prod(part.shape[1:], dtype=int) for part in X)))
    return X if is_sparse(X) else otherwise
