"""What each segment is like, and which columns tell the segments apart."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from paintbox.families.base import Column, Encoding, OrderedEncoding
from paintbox.families.category import factorize
from paintbox.families.numbers import is_time
from paintbox.samplers.arrays import Floats, Ints
from paintbox.segments import statistics
from paintbox.segments.statistics import Interval
from paintbox.tables import EncodedTable

_QUANTILES = {"25%": 0.25, "median": 0.5, "75%": 0.75}
_BINS = 10

Line = tuple[str, object, Interval]  # the statistic, its level, and its values: the whole table's last


def profile(table: EncodedTable, probabilities: Floats, weights: Floats, level: float) -> pd.DataFrame:
    members, frames = np.column_stack([probabilities, np.ones(len(weights))]) * weights[:, None], []
    for name, encoding in zip(table.columns, table.encodings, strict=True):
        with np.errstate(all="ignore"):  # a segment may have no value in a column
            lines = list(_lines(table.frame[name], encoding, members, level))
        for statistic, label, interval in lines:
            ends = {
                end: _written(values, table.frame[name], encoding, statistic)
                for end, values in interval._asdict().items()
            }
            keys = {"column": name, "statistic": statistic, "level": label}
            frames.append(
                pd.DataFrame(
                    {
                        "segment": range(probabilities.shape[1]),
                        **{
                            key: pd.Series([value] * probabilities.shape[1], dtype=object)
                            for key, value in keys.items()
                        },
                        **{end: values[:-1] for end, values in ends.items()},
                        "overall": ends["value"][-1],
                    }
                )
            )
    return pd.concat(frames).sort_values("segment", kind="stable").reset_index(drop=True)


def _lines(column: Column, encoding: Encoding, members: Floats, level: float) -> Iterator[Line]:
    seen = column.notna().to_numpy()
    own = members[seen]
    if encoding.numeric and isinstance(encoding, OrderedEncoding):
        values = encoding.to_numbers(column[seen])
        yield "mean", None, statistics.mean(values, own, level)
        found = statistics.quantiles(values, own, list(_QUANTILES.values()), level)
        yield from ((name, None, interval) for name, interval in zip(_QUANTILES, found, strict=True))
    else:
        codes, levels = levels_of(column[seen], encoding)
        if column.dtype.kind in "iuf" and len(levels) > 2 and isinstance(encoding, OrderedEncoding):
            yield "mean", None, statistics.mean(column[seen].to_numpy(float), own, level)
        totals, sizes = _totals(codes, own), statistics.effective_sizes(own)
        for label, shares in zip(levels, totals / totals.sum(axis=0), strict=True):
            yield "share", label, statistics.wilson(shares, sizes, level)
    if not seen.all():
        shares = np.minimum(~seen @ members / members.sum(axis=0), 1)
        yield "missing", None, statistics.wilson(shares, statistics.effective_sizes(members), level)


def levels_of(column: Column, encoding: Encoding | None = None) -> tuple[Ints, list[Any]]:
    """Codes for a column with no missing cell, and the levels that occur: in their order, or the commonest first."""
    codes, found = factorize(column)
    levels = list(found)
    ranks: Floats | Ints = -np.bincount(codes, minlength=len(levels))
    if isinstance(encoding, OrderedEncoding):
        ranks = encoding.to_numbers(column).take(np.unique(codes, return_index=True)[1])
    elif isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        ranks = column.cat.categories.get_indexer(pd.Index(levels, tupleize_cols=False))
    present = np.unique(codes)
    order = present[np.argsort(ranks if len(ranks) == len(present) else ranks[present], kind="stable")]
    places = np.zeros(len(levels), np.int64)
    places[order] = np.arange(len(order))
    return places[codes], [levels[code] for code in order]


def _totals(codes: Ints, members: Floats) -> Floats:
    """(levels, groups)."""
    return np.column_stack([np.bincount(codes, group) for group in members.T])


def _written(values: Floats, column: Column, encoding: Encoding, statistic: str) -> Any:
    """Times and angles go back to their own form."""
    if statistic != "missing" and encoding.numeric and (is_time(column) or encoding.family.name == "angle"):
        assert isinstance(encoding, OrderedEncoding)
        return encoding.from_numbers(values).to_numpy(object if is_time(column) else float)
    return values


def importance(table: EncodedTable, probabilities: Floats, weights: Floats) -> "pd.Series[float]":
    members = probabilities * weights[:, None]
    entropy, size = _entropy(members.sum(axis=0)), float(statistics.effective_sizes(weights[:, None])[0])
    scores = []
    for name, encoding in zip(table.columns, table.encodings, strict=True):
        joint = _totals(_binned(table.frame[name], encoding), members)
        information = entropy + _entropy(joint.sum(axis=1)) - _entropy(joint)
        # What chance alone would give: Miller and Madow's term, which counts the cells that hold a row.
        held = joint * (size / joint.sum()) >= 0.5
        chance = max(held.sum() - held.any(axis=0).sum() - held.any(axis=1).sum() + 1, 0) / (2 * size)
        scores.append(np.clip((information - chance) / entropy, 0, 1) if entropy > 0 else 0.0)
    return pd.Series(scores, table.columns.copy(), float, name="importance").sort_values(
        ascending=False, kind="stable"
    )


def _binned(column: Column, encoding: Encoding) -> Ints:
    """Levels, or tenths of the numbers; and 0 where missing."""
    seen, codes = column.notna().to_numpy(), np.zeros(len(column), np.int64)
    if encoding.numeric and isinstance(encoding, OrderedEncoding):
        values = encoding.to_numbers(column[seen])
        edges = np.unique(np.quantile(values, np.arange(1, _BINS) / _BINS, method="lower"))
        codes[seen] = 1 + np.searchsorted(edges, values)
    else:
        codes[seen] = 1 + factorize(column[seen])[0]
    return codes


def _entropy(totals: Floats) -> float:
    return float(special.entr(totals / totals.sum()).sum())
