"""Rubin's rules: one answer from the analyses of several completed tables."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from paintbox.core.questions.conditions import check_level
from paintbox.errors import DataError
from paintbox.options import as_number
from paintbox.samplers.arrays import Floats

_AS_NORMAL = 1e12  # degrees of freedom
_REMEDY = "Give each analysis as a result with .params and .bse, or as a pair (estimates, variances)."


def pool(results: Iterable[Any], *, df: float | None = None, level: float = 0.95) -> pd.DataFrame:
    """Combine the analyses of several random completions of a table, by Rubin's rules.

    Of m estimates, let B be their variance and W the mean of their own variances. The pooled estimate is their mean,
    with variance ``T = W + (1 + 1/m) B``. With ``g = 1 - W / T`` and n for `df`, its degrees of freedom v are Barnard
    and Rubin's (1999): ``1/v = g**2 / (m - 1) + (n + 3) / ((n + 1) n (1 - g))``.

    Parameters
    ----------
    results : iterable
        One for each table of ``fit.impute(draws=m)``. Each has `.params` and `.bse`, as in statsmodels, or is a pair
        ``(estimates, variances)`` of numbers, arrays, dicts or Series. The variances may be a covariance matrix.
        Estimates should be about normal: pool the logarithm of an odds ratio, and not the ratio.
    df : float, optional
        The residual degrees of freedom of one analysis. By default the results' least `.df_resid`, or else infinite.
    level : float
        Of the intervals.

    Returns
    -------
    DataFrame
        A row for each term: its `estimate`, `standard_error` and `df`; the `lower` and `upper` ends of its t interval;
        the two-sided `p_value` against zero; and the share of `missing_information`, ``g + 2 (1 - g) / (v + 3)``.

    Examples
    --------
    >>> import paintbox as pb
    >>> fit = pb.fit(pb.datasets.penguins(), chains=2, warmup=20, draws=30, seed=0)
    >>> males = [table["sex"] == "male" for table in fit.impute(draws=20, seed=0)]
    >>> pooled = pb.pool([(male.mean(), male.var() / len(male)) for male in males], df=343)
    >>> bool(pooled.lower[0] < 0.5 < pooled.upper[0])
    True
    """
    tail = (1 - check_level(level)) / 2
    if isinstance(results, pd.DataFrame | Mapping | str) or not isinstance(results, Iterable):
        raise TypeError(f"results must be a list of analyses, not a {type(results).__name__}. {_REMEDY}")
    analyses = list(results)
    if (count := len(analyses)) < 2:
        raise ValueError(
            f"Pooling needs at least two analyses, not {count}. Analyse each table of fit.impute(draws=20)."
        )
    terms, estimates, variances = _stacked(analyses)
    complete = _complete_freedom(analyses, df)

    between = (1 + 1 / count) * (estimates - estimates[0]).var(axis=0, ddof=1)
    estimate, total = estimates.mean(axis=0), variances.mean(axis=0) + between
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.where(total > 0, between / total, 0.0)
        observed = (complete + 3) / ((complete + 1) * complete * (1 - share)) if complete < np.inf else 0.0
        freedom = 1 / (share**2 / (count - 1) + observed)
        error, finite = np.sqrt(total), np.minimum(freedom, _AS_NORMAL)
        reach = error * np.where(freedom > 0, special.stdtrit(finite, 1 - tail), np.inf)
        p_value = np.where(freedom > 0, 2 * special.stdtr(finite, -np.abs(estimate) / error), 1.0)
    found = {
        "estimate": estimate,
        "standard_error": error,
        "df": freedom,
        "lower": estimate - reach,
        "upper": estimate + reach,
        "p_value": p_value,
        "missing_information": share + 2 * (1 - share) / (freedom + 3),
    }
    return pd.DataFrame(found, terms)


def _complete_freedom(analyses: list[Any], df: float | None) -> float:
    if df is None:
        given = [getattr(one, "df_resid", None) for one in analyses]
        df = min((float(own) for own in given if isinstance(own, numbers.Real)), default=np.inf)
    if not as_number("df", df) > 0:
        raise ValueError(f"df must be above zero, not {df!r}. It is the rows less the terms of one analysis.")
    return float(df)


def _stacked(analyses: list[Any]) -> tuple["pd.Index[Any]", Floats, Floats]:
    """The terms, and their estimates and variances, each (analyses, terms)."""
    read = [_read(one, number) for number, one in enumerate(analyses)]
    terms = read[0].index
    for number, one in enumerate(read):
        if len(odd := terms.symmetric_difference(one.index, sort=False)):
            raise DataError(
                f"Only one of analyses 0 and {number} has the term {odd.tolist()[0]!r}. Fit the same model to "
                "every table, with the same levels in each category."
            )
    values = np.array([one.reindex(terms).to_numpy() for one in read])
    bad = ~np.isfinite(values).all(axis=2) | (values[..., 1] < 0)
    for number, term in np.argwhere(bad).tolist():
        estimate, variance = values[number, term].tolist()
        raise DataError(
            f"In analysis {number}, the term {terms.tolist()[term]!r} has estimate {estimate} and variance "
            f"{variance}. Both must be finite, and a variance not negative: mend that analysis, or drop the term."
        )
    return terms, values[..., 0], values[..., 1]


def _read(analysis: Any, number: int) -> pd.DataFrame:
    """An analysis as terms x (estimate, variance)."""
    pair = isinstance(analysis, tuple | list) and len(analysis) == 2
    if not pair and (isinstance(analysis, pd.DataFrame) or not hasattr(analysis, "bse")):
        raise TypeError(f"Analysis {number} is a {type(analysis).__name__}. {_REMEDY}")
    first, second = analysis if pair else (analysis.params, analysis.bse)
    if pair and np.ndim(second) == 2 and np.shape(second)[0] == np.shape(second)[1]:
        labelled = isinstance(second, pd.DataFrame)
        second = pd.Series(np.diag(second), second.index) if labelled else np.diag(second)
    try:
        estimates, spreads = _by_term(first), _by_term(second)
    except (TypeError, ValueError):
        raise TypeError(f"Analysis {number} does not hold a number for each term. {_REMEDY}") from None
    named = all(isinstance(part, pd.Series | pd.DataFrame | Mapping) for part in (first, second))
    terms = estimates.index
    if not (0 < len(terms) == len(spreads) and terms.is_unique) or (named and {*terms} != {*spreads.index}):
        raise DataError(
            f"Analysis {number} has estimates of {terms.tolist()[:12]} and variances of "
            f"{spreads.index.tolist()[:12]}. Give one of each for every term."
        )
    ordered = (spreads.reindex(terms) if named else spreads).to_numpy()
    return pd.DataFrame({"estimate": estimates.to_numpy(), "variance": ordered ** (1 if pair else 2)}, terms)


def _by_term(values: Any) -> "pd.Series[float]":
    if isinstance(values, pd.DataFrame):  # a model with several equations
        terms = pd.MultiIndex.from_product([values.index, values.columns])
        return pd.Series(values.to_numpy(dtype=float).ravel(), terms)
    if isinstance(values, pd.Series | Mapping):
        return pd.Series(values, dtype=float)
    return pd.Series(np.atleast_1d(np.asarray(values, dtype=float)))
