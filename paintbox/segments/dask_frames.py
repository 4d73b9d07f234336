"""Assigning the rows of a Dask DataFrame. Whoever has one has imported Dask, so it is never imported here."""

import io
import pickle
import sys
from dataclasses import replace
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from paintbox.segments.assigning import Assigner
from paintbox.segments.placing import modelled_columns
from paintbox.tables import EncodedTable
from paintbox.tables.files.header import check_unique


def is_dask_frame(rows: object) -> bool:
    frames = sys.modules.get("dask.dataframe")
    return frames is not None and isinstance(rows, frames.DataFrame)


def assign_lazily(assigner: Assigner, rows: Any) -> Any:
    """The parcel is one task that every partition depends on, so each worker fetches it once."""
    if not assigner.seen.in_pieces:
        raise TypeError("This fit is of sparse documents. Give assign a sparse matrix, a batch at a time.")
    check_unique(rows.columns)
    modelled = rows[modelled_columns(assigner.table, rows.columns).tolist()]
    meta = assigner.partition(pd.DataFrame(index=rows._meta.index))
    return modelled.map_partitions(
        _assign, sys.modules["dask"].delayed(parcel(assigner), pure=True), meta=meta
    )


def parcel(assigner: Assigner) -> bytes:
    """The assigner without the fitted rows, so that its size does not grow with their number."""
    file = io.BytesIO()
    _WithoutRows(file, assigner.table).dump(assigner)
    return file.getvalue()


def _assign(frame: pd.DataFrame, packed: bytes) -> pd.DataFrame:
    assigner: Assigner = pickle.loads(packed)
    return assigner.partition(frame)


class _WithoutRows(cloudpickle.Pickler):  # type: ignore[misc]
    """A draw's way to seat new rows refers to the table, its cells and their clusters, and uses none of them."""

    def __init__(self, file: io.BytesIO, table: EncodedTable) -> None:
        super().__init__(file)
        self._table = table

    def reducer_override(self, value: object) -> Any:
        table = self._table
        if isinstance(value, EncodedTable):
            light = replace(
                value, frame=value.frame.take([])[value.columns], cells=value.cells[:, :0], rules=()
            )
            return pickle.loads, (cloudpickle.dumps(light),)
        # Cells and labels are kept in narrow types, and parameters never are.
        if isinstance(value, np.ndarray) and value.itemsize < 8 and value.shape[-1:] == (len(table.frame),):
            return np.empty, ((*value.shape[:-1], 0), value.dtype)
        return super().reducer_override(value)
