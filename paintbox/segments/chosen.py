"""One segmentation of a table's rows, as a fit keeps it and a file holds it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from paintbox.core.checks import check_array
from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.storage.archive import require
from paintbox.storage.registry import register


@dataclass(frozen=True, eq=False)
class Chosen:
    columns: Ints  # those of its view, by position
    labels: Ints
    probabilities: Floats  # (rows, segments)
    outliers: Bools
    names: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return int(self.probabilities.shape[1])

    def named(self, names: tuple[str, ...]) -> "Chosen":
        if len(names) != self.count:
            raise ValueError(
                f"names= has {len(names)} for {self.count} segments. Give one name for each, in the order of"
                " their numbers."
            )
        return replace(self, names=names)

    def with_rows(self, probabilities: Floats, outliers: Bools) -> "Chosen":
        return replace(
            self,
            labels=np.append(self.labels, probabilities.argmax(axis=1)),
            probabilities=np.vstack([self.probabilities, probabilities]),
            outliers=np.append(self.outliers, outliers),
        )

    def check(self, rows: int, columns: int) -> None:
        """For one that comes from a file."""
        check_array("segments", self.labels, (rows,), np.int64)
        count = int(self.labels.max()) + 1
        check_array("segments' probabilities", self.probabilities, (rows, count), np.float64)
        check_array("outliers", self.outliers, (rows,), np.bool_)
        check_array("segments' columns", self.columns, (max(1, len(self.columns)),), np.int64)
        require(np.array_equal(np.unique(self.labels), np.arange(count)), "its segments are misnumbered")
        require(
            self.columns.min() >= 0 and self.columns.max() < columns, "its segments' columns are out of range"
        )
        require(len(self.names) in (0, count), "its segments' names do not match them")


def as_names(names: object) -> tuple[str, ...]:
    """The `names=` option."""
    listed = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str | set | dict) else None
    if listed is None or not all(isinstance(name, str) and name.strip() for name in listed):
        raise TypeError(f"names must be a list of texts, one for each segment in order, not {names!r}.")
    if repeated := [name for name in listed if listed.count(name) > 1]:
        raise ValueError(f"names= has {repeated[0]!r} twice. Give each segment a name of its own.")
    return tuple(map(str, listed))


register(Chosen, tag="segments.chosen")
