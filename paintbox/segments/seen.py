"""How new rows become the cells among which segments were found."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paintbox.core.questions.conditions import evidence_cells
from paintbox.samplers.arrays import Bools, Floats
from paintbox.tables import EncodedTable


@dataclass(frozen=True, eq=False)
class Seen:
    """Rows are read as `table` is, and the model clusters `inner`. A subclass may make those differ."""

    table: EncodedTable
    inner: EncodedTable

    @property
    def in_pieces(self) -> bool:
        """Whether `table` has every column that counts, so that `cells` can take rows a piece at a time."""
        return True

    def direct(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The columns that reach `inner` through their own families."""
        return frame

    def foreign(self, frame: pd.DataFrame) -> Bools:
        """The rows that are unlike the table in ways that `inner` does not show."""
        return np.zeros(len(frame), np.bool_)

    def cells(self, frame: pd.DataFrame, own: Floats) -> Floats:
        """Those of `inner`, given a frame and its `own` cells under `table`."""
        return own

    def read(self, rows: object) -> "tuple[pd.Index[Any], Floats]":
        """The labels of rows as the user gives them, and their cells."""
        frame = self.table.as_frame(rows)
        return frame.index.copy(), self.cells(frame, evidence_cells(self.table, self.direct(frame)))
