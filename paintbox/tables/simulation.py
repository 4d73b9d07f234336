"""A simulated table, with the structure that made it."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """A simulated table and its true views and clusters, laid out as a fit gives them.

    Attributes
    ----------
    table : DataFrame
        The data, rows x columns.
    views : Series
        The view of each column, numbered from 0.
    clusters : DataFrame
        The cluster of each row in each view, rows x views.
    """

    table: pd.DataFrame
    views: "pd.Series[int]"
    clusters: pd.DataFrame

    def __repr__(self) -> str:
        rows, columns = self.table.shape
        return f"<Simulation: {rows} rows x {columns} columns, clusters per view {self.clusters.nunique().tolist()}>"
