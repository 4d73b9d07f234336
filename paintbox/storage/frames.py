"""DataFrames and their indexes, with every dtype as it was."""

import contextlib
import itertools
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from paintbox.storage.archive import Array, Newer, require
from paintbox.storage.scalars import Unsavable, build_zone, period_type, zone_parts

Node = Mapping[str, Any]

_MASKED: dict[str, Any] = {
    "b": pd.arrays.BooleanArray,
    "i": pd.arrays.IntegerArray,
    "u": pd.arrays.IntegerArray,
    "f": pd.arrays.FloatingArray,
}


class Codec(Protocol):
    """A writer or a reader of what a frame holds: any `value`, and plain arrays."""

    def value(self, value: Any, /) -> Any: ...

    def array(self, array: Any, /) -> Any: ...


def write_frame(writer: Codec, frame: pd.DataFrame) -> Node:
    with _naming("the table's index"):
        index = write_index(writer, frame.index)
    with _naming("the table's column labels"):
        labels = write_index(writer, frame.columns)
    columns = []
    for name, column in frame.items():
        with _naming(f"column {name!r}"):
            columns.append(_write_column(writer, column))
    return {"index": index, "labels": labels, "columns": columns}


def read_frame(reader: Codec, node: Node) -> pd.DataFrame:
    index = read_index(reader, node["index"])
    columns = [_read_column(reader, column) for column in node["columns"]]
    require(all(len(column) == len(index) for column in columns), "its columns differ in length")
    # Without the dtype, pandas would turn objects that are all text or all dates into something else.
    series = [pd.Series(column, dtype=column.dtype, copy=False) for column in columns]
    frame = pd.DataFrame(dict(enumerate(series)), index=pd.RangeIndex(len(index)))
    frame.index, frame.columns = index, read_index(reader, node["labels"])
    return frame


def write_index(writer: Codec, index: Any) -> Node:
    names = writer.value(list(index.names))
    if isinstance(index, pd.RangeIndex):
        return {"names": names, "range": [index.start, index.stop, index.step]}
    if isinstance(index, pd.MultiIndex):
        levels = [write_index(writer, level) for level in index.levels]
        return {"names": names, "levels": levels, "codes": [writer.array(np.asarray(c)) for c in index.codes]}
    frequency = index.freqstr if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex) else None
    return {"names": names, "values": _write_column(writer, index), "frequency": frequency}


def read_index(reader: Codec, node: Node) -> Any:
    names = reader.value(node["names"])
    if "range" in node:
        return pd.RangeIndex.from_range(range(*node["range"]), name=names[0])
    if "levels" in node:
        levels = [read_index(reader, level) for level in node["levels"]]
        codes: Any = [reader.array(name) for name in node["codes"]]
        return pd.MultiIndex(levels, codes, names=names)
    values = _read_column(reader, node["values"])
    index = pd.Index(values, dtype=values.dtype, name=names[0], tupleize_cols=False)
    if node["frequency"]:
        kind: Any = type(index)
        # pandas has renamed frequencies, and a calendar's holidays have no name.
        index = kind(index, freq="infer")
        with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
            index = kind(index, freq=to_offset(node["frequency"]))
    return index


@contextlib.contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except Unsavable as error:
        raise Unsavable(f"{error}, in {place}") from None


def _write_column(writer: Codec, column: Any) -> Node:
    """A Series' or an Index's values."""
    dtype, array = column.dtype, column.array
    if isinstance(dtype, np.dtype):
        if dtype.kind in "OSU":
            return {"kind": "objects", **_write_objects(writer, column.to_numpy(dtype=object))}
        return {"kind": "plain", "values": writer.array(column.to_numpy())}
    if isinstance(dtype, pd.CategoricalDtype):
        categories, codes = write_index(writer, dtype.categories), writer.array(array.codes)
        return {"kind": "categorical", "categories": categories, "codes": codes, "ordered": dtype.ordered}
    if type(array) in _MASKED.values():
        values = writer.array(array.to_numpy(dtype=dtype.numpy_dtype, na_value=dtype.type(0)))
        return {"kind": "nullable", "values": values, "missing": writer.array(array.isna())}
    if isinstance(dtype, pd.StringDtype):
        objects, missing = _write_objects(writer, array.to_numpy(dtype=object)), writer.value(dtype.na_value)
        return {"kind": "string", "storage": dtype.storage, "missing": missing, **objects}
    if isinstance(dtype, pd.DatetimeTZDtype):
        values = writer.array(array.tz_convert(None).to_numpy())
        return {"kind": "zoned", "values": values, "zone": zone_parts(dtype.tz)}
    if isinstance(dtype, pd.PeriodDtype):
        return {"kind": "period", "values": writer.array(array.asi8), "dtype": dtype.name}
    if isinstance(dtype, pd.IntervalDtype):
        left, right = _write_column(writer, array.left), _write_column(writer, array.right)
        return {"kind": "interval", "left": left, "right": right, "closed": array.closed}
    if isinstance(dtype, pd.SparseDtype):
        dense = _write_column(writer, pd.Series(array.to_dense(), dtype=dtype.subtype))
        return {"kind": "sparse", "dense": dense, "fill": writer.value(dtype.fill_value)}
    if isinstance(dtype, pd.ArrowDtype):
        name = str(dtype.pyarrow_dtype)
        with contextlib.suppress(TypeError, ValueError, NotImplementedError):
            if _arrow_dtype(name) == dtype:
                objects = _write_objects(writer, np.fromiter(array, object, len(array)))
                return {"kind": "arrow", "dtype": name, **objects}
    raise Unsavable(f"values of dtype {dtype}")


def _read_column(reader: Codec, node: Node) -> Any:
    match node["kind"]:
        case "plain":
            return reader.array(node["values"])
        case "objects":
            return _read_objects(reader, node)
        case "categorical":
            categorical = pd.CategoricalDtype(read_index(reader, node["categories"]), node["ordered"])
            return pd.Categorical.from_codes(reader.array(node["codes"]), dtype=categorical)
        case "nullable":
            values = reader.array(node["values"])
            return _MASKED[values.dtype.kind](values, reader.array(node["missing"]))
        case "string":
            dtype = _string_dtype(node["storage"], reader.value(node["missing"]))
            return pd.array(_read_objects(reader, node), dtype=dtype)
        case "zoned":
            instants = pd.DatetimeIndex(reader.array(node["values"])).tz_localize("UTC")
            return instants.tz_convert(build_zone(node["zone"])).array
        case "period":
            period: Any = period_type(node["dtype"].removeprefix("period[")[:-1])
            return pd.arrays.PeriodArray(reader.array(node["values"]), dtype=period)
        case "interval":
            left, right = _read_column(reader, node["left"]), _read_column(reader, node["right"])
            return pd.arrays.IntervalArray.from_arrays(left, right, node["closed"])
        case "sparse":
            dense = _read_column(reader, node["dense"])
            return pd.arrays.SparseArray(dense, dtype=pd.SparseDtype(dense.dtype, reader.value(node["fill"])))
        case "arrow":
            objects = _read_objects(reader, node)
            return pd.array([None if x is pd.NA else x for x in objects], dtype=_arrow_dtype(node["dtype"]))
    raise Newer(f"a column of kind {node['kind']!r}")


def _string_dtype(storage: Any, missing: Any) -> Any:
    """The nearest that the installed pandas has."""
    if missing is pd.NA:
        return pd.StringDtype(storage)
    try:
        return pd.StringDtype(storage, na_value=missing)
    except TypeError:  # before pandas 2.3
        return object


def _arrow_dtype(name: str) -> Any:
    import pyarrow as arrow

    if name.startswith("decimal128("):
        return pd.ArrowDtype(arrow.decimal128(*map(int, name.removeprefix("decimal128(")[:-1].split(","))))
    return (
        pd.ArrowDtype(arrow.string()) if name == "string" else pd.api.types.pandas_dtype(f"{name}[pyarrow]")
    )


def _write_objects(writer: Codec, objects: Array) -> Node:
    """Objects in groups of one type, so that 1, 1.0 and True stay distinct, and common types go in arrays."""
    classes, codes = _factorize(list(map(type, objects)))
    groups = [_write_group(writer, cls, objects[codes == code].tolist()) for code, cls in enumerate(classes)]
    return {"groups": groups, "group": writer.array(codes)}


def _read_objects(reader: Codec, node: Node) -> Array:
    codes = reader.array(node["group"])
    require(codes.ndim == 1 and (codes < len(node["groups"])).all(), "a column's cells are in no group")
    objects = np.empty(len(codes), dtype=object)
    for code, group in enumerate(node["groups"]):
        objects[codes == code] = _read_group(reader, group)
    return objects


def _write_group(writer: Codec, cls: type, items: list[Any]) -> Node:
    if cls is str:
        distinct, codes = _factorize(items)
        text = np.frombuffer("".join(distinct).encode("utf-8", "surrogatepass"), np.uint8)
        lengths = np.fromiter(map(len, distinct), np.int64)
        return {"text": writer.array(text), "lengths": writer.array(lengths), "codes": writer.array(codes)}
    if cls in (bool, float) or (cls is int and -(2**63) <= min(items) and max(items) < 2**63):
        return {"numbers": writer.array(np.array(items, np.int64 if cls is int else cls))}
    return {"items": writer.value(items[:1] if all(item is items[0] for item in items) else items)}


def _read_group(reader: Codec, node: Node) -> Array:
    if "numbers" in node:
        return np.asarray(reader.array(node["numbers"]).astype(object))
    if "items" in node:
        return np.fromiter(reader.value(node["items"]), object)
    text = reader.array(node["text"]).tobytes().decode("utf-8", "surrogatepass")
    ends = [0, *reader.array(node["lengths"]).cumsum().tolist()]
    distinct = np.array([text[start:end] for start, end in itertools.pairwise(ends)], dtype=object)
    return np.asarray(distinct[reader.array(node["codes"])])


def _factorize(items: list[Any]) -> tuple[list[Any], Array]:
    """Unlike pandas', this keeps apart texts that differ only after a NUL."""
    positions = {item: position for position, item in enumerate(dict.fromkeys(items))}
    codes = np.fromiter(map(positions.__getitem__, items), np.min_scalar_type(len(positions)), len(items))
    return list(positions), codes
