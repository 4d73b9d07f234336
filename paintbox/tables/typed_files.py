"""Tables whose columns come with types: Polars, Arrow, Parquet and Feather; and SPSS, Stata and SAS."""

import warnings
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from struct import error as struct_error
from typing import Any

import pandas as pd

from paintbox.errors import DataError
from paintbox.families.base import Column
from paintbox.tables.files.header import check_unique
from paintbox.tables.files.options import Note, ReadOptions, require_extra
from paintbox.tables.limits import check_size

_SAS = bytes(12) + b"\xc2\xea\x81\x60"


def from_arrow(source: Any) -> pd.DataFrame:
    """A Polars frame, an Arrow table, or anything else that offers an Arrow stream."""
    import pyarrow as arrow

    table = source if isinstance(source, arrow.Table) else arrow.table(source)
    check_size(*table.shape)
    check_unique(pd.Index(table.column_names))
    for place, field in enumerate(table.schema):
        if arrow.types.is_dictionary(field.type):  # Polars' index and value types are ones pandas lacks
            values = field.type.value_type
            plain = arrow.large_string() if str(values) == "string_view" else values
            parts = [
                arrow.DictionaryArray.from_arrays(
                    part.indices.cast("int32"), part.dictionary.cast(plain), ordered=field.type.ordered
                )
                for part in table.column(place).chunks
            ]
            if parts:
                table = table.set_column(place, field.name, arrow.chunked_array(parts))
    frame: pd.DataFrame = table.to_pandas(date_as_object=False)
    return frame


def from_polars(source: Any) -> pd.DataFrame:
    frame = source.collect() if hasattr(source, "collect") else source
    frame = frame.to_frame() if hasattr(frame, "to_frame") else frame
    for name, dtype in frame.schema.items():
        if str(dtype) in ("Int128", "UInt128"):  # which Arrow lacks
            narrow = frame[name].cast(int, strict=False)
            frame = frame.with_columns(
                narrow if narrow.null_count() == frame[name].null_count() else frame[name].cast(float)
            )
        elif str(dtype) == "Object":
            raise DataError(f"Column {name!r} holds Python objects. Cast it to numbers or text, or drop it.")
    return from_arrow(frame)


def is_parquet(path: Path) -> bool:
    return typed_reader(path) is _parquet


def typed_reader(path: Path) -> Callable[[Path, ReadOptions, list[Note]], pd.DataFrame] | None:
    """By the file's first bytes, since names often mislead."""
    with path.open("rb") as file:
        magic, suffix = file.read(32), path.suffix.lower()
    if magic.startswith(b"PAR1\x15") or (magic.startswith(b"PAR1") and suffix == ".parquet"):
        return _parquet
    if magic.startswith(b"FEA1\0") or suffix == ".por":
        raise DataError(f"{path} is in an old format. Save it as today's Feather, as SPSS's .sav, or as CSV.")
    if magic.startswith(b"ARROW1\0"):
        return _feather
    if magic.startswith(b"<stata_dta>") or (suffix == ".dta" and magic[2:3] == b"\x01"):
        return _stata
    return _spss_or_sas if magic.startswith((b"$FL2", b"$FL3", _SAS, b"HEADER RECORD*******")) else None


def parquet_pieces(path: Path, cells: int) -> Iterator[pd.DataFrame]:
    """Their rows have the labels that pandas saved, or else their positions."""
    from pyarrow import parquet

    with _naming(path, "Parquet"), parquet.ParquetFile(path, buffer_size=2**16, pre_buffer=False) as file:
        rows, start = file.metadata.num_rows, 0
        saved = next(iter((file.schema_arrow.pandas_metadata or {}).get("index_columns", [])), None)
        index = pd.RangeIndex(rows)
        if isinstance(saved, dict) and len(range(saved["start"], saved["stop"], saved["step"])) == rows:
            index = pd.RangeIndex(saved["start"], saved["stop"], saved["step"], name=saved["name"])
        for batch in file.iter_batches(max(1, cells // len(file.schema_arrow))) if rows else [file.read()]:
            frame = from_arrow(batch)
            yield frame if isinstance(saved, str) else frame.set_axis(index[start : start + len(frame)])
            start += len(frame)


@contextmanager
def _naming(path: Path, kind: str, *errors: type[Exception]) -> Iterator[None]:
    damaged: tuple[type[Exception], ...] = (ValueError, OSError, struct_error, *errors)
    try:
        yield
    except DataError:
        raise
    except damaged as error:
        raise DataError(f"{path} is not a whole {kind} file ({error}). Copy or save it again.") from error


def _parquet(path: Path, options: ReadOptions, notes: list[Note]) -> pd.DataFrame:
    from pyarrow import parquet

    options.refuse_unused("a Parquet file", "encoding")
    with _naming(path, "Parquet"), parquet.ParquetFile(path) as file:
        check_size(file.metadata.num_rows, len(file.schema_arrow))
        return from_arrow(file.read())


def _feather(path: Path, options: ReadOptions, notes: list[Note]) -> pd.DataFrame:
    from pyarrow import ipc

    options.refuse_unused("a Feather file", "encoding")
    with _naming(path, "Feather"), path.open("rb") as file:
        return from_arrow(ipc.open_file(file).read_all())


def _stata(path: Path, options: ReadOptions, notes: list[Note]) -> pd.DataFrame:
    options.refuse_unused("a Stata file", "encoding")
    with _naming(path, "Stata"), warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        reader: Any = pd.read_stata(file, iterator=True, convert_categoricals=False)
        with reader:
            frame, sets = reader.read(), reader.value_labels()
            # Which set a column uses is not public; by custom it has the column's name.
            uses = dict(zip(frame.columns, getattr(reader, "_lbllist", frame.columns), strict=True))
    return _labelled(
        frame, {name: sets[own] for name, own in uses.items() if own in sets}, (), options, notes
    )


def _spss_or_sas(path: Path, options: ReadOptions, notes: list[Note]) -> pd.DataFrame:
    """SAS keeps its value labels in a catalogue, which is read if it lies beside the file under the same name."""
    readstat = require_extra("pyreadstat", "survey", "SPSS and SAS files")
    with path.open("rb") as file:
        read = {b"$": readstat.read_sav, b"H": readstat.read_xport}.get(file.read(1), readstat.read_sas7bdat)
    with _naming(path, "SPSS or SAS", readstat.ReadstatError, readstat.PyreadstatError):
        frame, meta = read(str(path), dates_as_pandas_datetime=True, encoding=options.encoding)
        sets, catalogue = meta.value_labels, path.with_suffix(".sas7bcat")
        sets = readstat.read_sas7bcat(str(catalogue))[1].value_labels if catalogue.is_file() else sets
    labels = {name: sets[own] for name, own in meta.variable_to_label.items() if own in sets}
    ordered = [name for name, measure in meta.variable_measure.items() if measure == "ordinal"]
    return _labelled(frame, labels, ordered, options, notes)


def _labelled(
    frame: pd.DataFrame,
    labels: Mapping[Any, Mapping[Any, str]],
    ordered: Collection[Hashable],
    options: ReadOptions,
    notes: list[Note],
) -> pd.DataFrame:
    """A column whose values all have labels becomes a Categorical of them, in the order of their codes."""
    for name, column in frame.items():
        frame[name] = column = options.without_missing(
            column.mask(column == "") if column.dtype.kind == "O" else column
        )
        as_fitted = options.fitted is not None and name in options.labels
        if name in labels and (as_fitted or name not in options.text) and column.notna().any():
            frame[name] = _as_labels(column, labels[name], name in ordered, options, notes)
    return frame


def _as_labels(
    column: Column, labels: Mapping[Any, str], ordered: bool, options: ReadOptions, notes: list[Note]
) -> Column:
    column = column.mask(column.map(labels).isin(options.missing_in(column.name)))
    seen = column.dropna()
    if not seen.isin(list(labels)).all():
        if shown := ", ".join(
            f"{code} is {label!r}" for code, label in labels.items() if (seen == code).any()
        ):
            advice = "If one stands for no value, list it in missing=."
            notes.append(
                Note(column.name, f"only some values have labels ({shown}), so all were kept. {advice}")
            )
        return column
    levels = dict.fromkeys(labels[code] for code in sorted(labels) if seen.min() <= code <= seen.max())
    return column.map(labels).astype(pd.CategoricalDtype(list(levels), ordered))
