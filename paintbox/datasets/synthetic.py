"""Tables with planted views and clusters."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paintbox.options import Seed, check_count, generator, suggest
from paintbox.priors import check_number
from paintbox.tables.simulation import Simulation

# Beyond this many standard deviations between the outermost clusters, a positive column would overflow.
_WIDEST_POSITIVE = 2000.0


def planted(
    rows: int = 500,
    columns: int = 12,
    *,
    views: int = 3,
    clusters: int | Sequence[int] = 4,
    types: str | Sequence[str] = ("real", "category", "positive", "count"),
    missing: float = 0.0,
    separation: float = 4.0,
    seed: Seed = None,
) -> Simulation:
    """Draw a table whose views and clusters are known.

    Each view is a run of neighbouring columns, and deals the rows into clusters of equal size (to within one
    row), independently of the other views. Each column ranks its view's K clusters in a random order. With s
    the separation, a cell whose cluster has rank r in 0..K-1 is

    - real: Normal(s (r - (K - 1) / 2), 1);
    - positive: exp(x / 4), for such a real x;
    - count: Poisson((2 + s r / 2)^2), whose square root has a standard deviation near 1/2;
    - category: one of K levels, level r being exp(s) times as likely as each other one.

    Parameters
    ----------
    rows, columns : int
        The size of the table.
    views : int
        The number of views. They share the columns as evenly as possible.
    clusters : int or sequence of int
        The number of clusters in every view, or one number for each view.
    types : str or sequence of str
        The families that the columns take in turn, from "real", "positive", "count" and "category".
    missing : float
        The probability that a cell is missing, at least 0 and below 1.
    separation : float
        The distance between neighbouring clusters in a column, in standard deviations. At 0 the table is noise.
    seed : int or Generator, optional
        The source of randomness.

    Returns
    -------
    Simulation
        The `table`, with its true `views` and `clusters` laid out as a fit gives them.

    Examples
    --------
    >>> import paintbox as pb
    >>> truth = pb.datasets.planted(100, 4, views=2, clusters=[2, 3], seed=0)
    >>> truth.views.to_dict()
    {'real_0': 0, 'category_1': 0, 'positive_2': 1, 'count_3': 1}
    >>> truth.clusters.nunique().tolist()
    [2, 3]
    """
    rows, columns = check_count("rows", rows), check_count("columns", columns)
    views = check_count("views", views)
    if views > columns:
        raise ValueError(f"views must be at most the number of columns ({columns}), not {views}.")
    counts = _cluster_counts(clusters, views, rows)
    families = _family_names(types)
    missing = check_number("missing", missing, 0.0, 1.0, include_low=True)
    separation = check_number("separation", separation, include_low=True)
    if "positive" in families and separation * (max(counts) - 1) > _WIDEST_POSITIVE:
        raise ValueError("A positive column cannot span so wide a range. Lower separation or clusters.")
    rng = generator(seed)

    labels = [pd.factorize(rng.permutation(rows) % count)[0] for count in counts]
    cells, view_of = {}, {}
    for column in range(columns):
        family, view = families[column % len(families)], column * views // columns
        ranks = rng.permutation(counts[view])[labels[view]]
        values = pd.Series(_FAMILIES[family](ranks, counts[view], separation, rng))
        name = f"{family}_{column}"
        cells[name], view_of[name] = values.mask(rng.random(rows) < missing), view
    return Simulation(
        table=pd.DataFrame(cells),
        views=pd.Series(view_of, name="view"),
        clusters=pd.DataFrame(np.column_stack(labels)).rename_axis(columns="view"),
    )


def _cluster_counts(clusters: int | Sequence[int], views: int, rows: int) -> list[int]:
    listed = list(clusters) if isinstance(clusters, list | tuple | range | np.ndarray) else [clusters] * views
    counts = [check_count("clusters", count) for count in listed]
    if len(counts) != views:
        raise ValueError(
            f"clusters must be one number, or one for each of the {views} views, not {len(counts)}."
        )
    if max(counts) > rows:
        raise ValueError(f"clusters must be at most the number of rows ({rows}), not {max(counts)}.")
    return counts


def _family_names(types: str | Sequence[str]) -> list[str]:
    if not isinstance(types, Sequence):
        raise TypeError(f"types must be a family's name or a list of names, not {types!r}.")
    names = [types] if isinstance(types, str) else list(types)
    if not names:
        raise ValueError("types must name at least one family.")
    for name in names:
        if name not in _FAMILIES:
            raise ValueError(f"types has the unknown family {name!r}. {suggest(name, _FAMILIES)}")
    return names


def _real(ranks: NDArray[Any], count: int, separation: float, rng: np.random.Generator) -> Any:
    return rng.normal(separation * (ranks - (count - 1) / 2))


def _positive(ranks: NDArray[Any], count: int, separation: float, rng: np.random.Generator) -> Any:
    return np.exp(_real(ranks, count, separation, rng) / 4)


def _count(ranks: NDArray[Any], count: int, separation: float, rng: np.random.Generator) -> Any:
    return rng.poisson((2 + separation * ranks / 2) ** 2)


def _category(ranks: NDArray[Any], count: int, separation: float, rng: np.random.Generator) -> Any:
    usual = rng.random(len(ranks)) < 1 / (1 + (count - 1) * math.exp(-separation))
    other = (ranks + rng.integers(1, max(count, 2), len(ranks))) % count
    return pd.Categorical.from_codes(np.where(usual, ranks, other), pd.Index([f"c{k}" for k in range(count)]))


_FAMILIES: dict[str, Callable[[NDArray[Any], int, float, np.random.Generator], Any]] = {
    "real": _real,
    "positive": _positive,
    "count": _count,
    "category": _category,
}
