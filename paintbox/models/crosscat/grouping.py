"""What the user has fixed about the grouping of columns, as the kernels take it."""

import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paintbox.partitions.labels import canonical
from paintbox.samplers.arrays import Ints
from paintbox.tables.encoded import check_known

Groups = tuple[tuple[Hashable, ...], ...]


@dataclass(frozen=True)
class Grouping:
    """Columns that must share a view form a unit, and some pairs of units must not share one."""

    units: Ints  # (columns,)
    apart: Ints  # (pairs, 2)

    @property
    def count(self) -> int:
        return int(self.units.max()) + 1

    @property
    def fixed(self) -> bool:
        return len(self.apart) == self.count * (self.count - 1) // 2

    def allows(self, views: Ints) -> bool:
        return bool((views[self.apart[:, 0]] != views[self.apart[:, 1]]).all())

    def nearest_allowed(self, views: Ints, most: int) -> Ints:
        """These views of the units, changed as little as is easy so that they are allowed and at most `most`."""
        views = canonical(views) % most
        for unit in np.unique(self.apart):
            taken = set(views[self.apart[self.apart[:, 1] == unit, 0]].tolist())
            if views[unit] in taken:
                views[unit] = next(view for view in itertools.count() if view not in taken)
        if len(np.unique(views)) > most:
            raise ValueError(
                f"The column law allows at most {most} views, too few for the columns that must be apart. "
                "Allow more in columns=, or keep fewer columns apart."
            )
        return canonical(views)


def linked(items: int, groups: Iterable[Sequence[int] | Ints]) -> Ints:
    """The finest partition of the items that keeps each group whole."""
    from scipy.sparse import coo_array, csgraph

    links = [(group[0], other) for group in groups for other in group]
    first, second = np.array(links, dtype=np.int64).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), (first, second)), shape=(items, items))
    return canonical(csgraph.connected_components(graph, directed=False)[1])


def as_views(views: object) -> Groups | int | None:
    """The `views=` option as groups of names, or 1 for all columns in one view."""
    if views is None:
        return None
    if isinstance(views, int | float | np.number):
        if views != 1:
            raise ValueError(
                f"views={views} is not available: the number of views is learned. Give views=1 for an ordinary "
                "mixture, or name each view's columns, as in views=[['a', 'b'], ['c']]."
            )
        return 1
    if isinstance(views, Mapping | pd.Series):
        pairs = list(views.items())
        if all(pd.api.types.is_list_like(value) for _, value in pairs):
            views = [value for _, value in pairs]
        else:
            labels = dict.fromkeys(label for _, label in pairs)
            views = [[name for name, own in pairs if own == label] for label in labels]
    groups = as_groups("views", views)
    seen: set[Hashable] = set()
    for name in itertools.chain(*groups):
        if name in seen:
            raise ValueError(f"views= names column {name!r} twice. A column is in exactly one view.")
        seen.add(name)
    return groups


def as_groups(option: str, groups: object) -> Groups:
    """An option that lists groups of column names."""
    listed: list[Any] = (
        list(groups) if isinstance(groups, Iterable) and not isinstance(groups, str) else [None]
    )
    if not all(pd.api.types.is_list_like(group) for group in listed):
        raise TypeError(
            f"{option}= must list groups of columns, as in [['a', 'b'], ['c', 'd']]; not {groups!r}."
        )
    result = tuple(tuple(group) for group in listed)
    if not all(result):
        raise ValueError(f"{option}= has an empty group. Name at least one column in each.")
    return result


def resolve_grouping(
    columns: Sequence[Hashable],
    set_aside: Iterable[Hashable],
    views: Groups | int | None,
    together: Groups,
    apart: Groups,
) -> Grouping:
    """Match the options' names to the modelled columns; those that were set aside are passed over."""
    positions, ignored = {name: i for i, name in enumerate(columns)}, set(set_aside)

    def located(option: str, groups: Groups) -> list[list[int]]:
        named = (name for name in itertools.chain(*groups) if name not in ignored)
        check_known(named, positions, f"{option}= names")
        found = [[positions[name] for name in group if name in positions] for group in groups]
        return [group for group in found if group]

    pinned = [list(positions.values())] if isinstance(views, int) else located("views", views or ())
    units = linked(len(columns), pinned + located("together", together))

    pairs = set()
    for group in [[group[0] for group in pinned], *located("apart", apart)]:
        for one, other in itertools.combinations(group, 2):
            if units[one] == units[other]:
                raise ValueError(
                    f"Columns {columns[one]!r} and {columns[other]!r} must both share a view and be apart. "
                    "Drop one of the demands in views=, together= or apart=."
                )
            pairs.add((min(units[one], units[other]), max(units[one], units[other])))
    return Grouping(units, np.array(sorted(pairs), dtype=np.int64).reshape(-1, 2))
