"""Between Python values and the manifest's JSON, in which every object is ``{"type": tag, ...}``."""

import math
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from paintbox.storage import frames, laws
from paintbox.storage.archive import Array, Newer, Unregistered, read_array, require
from paintbox.storage.registry import field_names, imported, registered
from paintbox.storage.scalars import SCALARS, Unsavable

_CONTAINERS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_CONTAINER_TAGS = {cls: tag for tag, cls in _CONTAINERS.items()}
_SCALAR_TAGS = {scalar.cls: tag for tag, scalar in SCALARS.items()}


class Writer:
    """Turns values into JSON, and collects the arrays that it names. `sizes` are for `laws.stand_ins`."""

    def __init__(self, sizes: Mapping[int, set[int]] | None = None) -> None:
        self._sizes = sizes or {}
        self.arrays: dict[str, Array] = {}
        self._tags = {cls: tag for tag, cls in imported().items()}

    def value(self, value: Any) -> Any:
        cls: Any = np.generic if isinstance(value, np.generic) else type(value)
        if value is None or cls in (bool, int, str) or (cls is float and math.isfinite(value)):
            return value
        if cls is list:
            return [self.value(item) for item in value]
        if cls in _CONTAINER_TAGS:
            return {"type": _CONTAINER_TAGS[cls], "items": self.value(list(value))}
        if cls in _SCALAR_TAGS:
            tag = _SCALAR_TAGS[cls]
            return {"type": tag, "parts": self.value(SCALARS[tag].parts(value))}
        if cls in self._tags:
            fields = {name: getattr(value, name) for name in field_names(cls)}
            fields |= laws.stand_ins(value, self._sizes)
            return {"type": self._tags[cls], "fields": self.named(fields)}
        if isinstance(value, Mapping):
            return {"type": "dict", "items": self.value([list(pair) for pair in value.items()])}
        if isinstance(value, np.ndarray):
            return {"type": "array", "file": self.array(value)}
        if isinstance(value, pd.DataFrame):
            return {"type": "frame", **frames.write_frame(self, value)}
        if isinstance(value, pd.Index):
            return {"type": "index", **frames.write_index(self, value)}
        raise Unsavable(f"an object of type {type(value).__name__}")

    def named(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.value(value) for name, value in values.items()}

    def array(self, array: Array) -> str:
        """The name of the member that will hold it."""
        if array.dtype.kind not in "biufcmM" or array.dtype.char in "gG":
            raise Unsavable(f"an array of {array.dtype}")
        name = f"arrays/{len(self.arrays)}.npy"
        self.arrays[name] = array
        return name

    def stack(self, records: Sequence[Any]) -> Any:
        """Dicts of arrays, or records of one registered type with such fields, in three members a field however many."""
        if not records:
            return []
        cls, fields = type(records[0]), {}
        if cls is not dict and cls not in self._tags:
            raise Unsavable(f"draws of type {cls.__name__}")
        for name in records[0] if cls is dict else field_names(cls):
            arrays = [
                np.asarray(record[name] if cls is dict else getattr(record, name)) for record in records
            ]
            dtypes = list(dict.fromkeys(array.dtype for array in arrays))
            fields[name] = {
                "values": self.array(np.concatenate([array.ravel() for array in arrays])),
                "shapes": self.array(np.array([array.shape for array in arrays], np.int64)),
                "dtypes": [dtype.name for dtype in dtypes],
                "which": self.array(np.array([dtypes.index(array.dtype) for array in arrays], np.uint8)),
            }
        return {"type": "stack", "of": self._tags.get(cls, "dict"), "fields": fields}


class Reader:
    """Turns JSON back into values."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._classes = registered()

    def value(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.value(item) for item in node]
        if not isinstance(node, dict):
            return node
        tag = node["type"]
        if tag in _CONTAINERS:
            return _CONTAINERS[tag](self.value(node["items"]))
        if tag in SCALARS:
            return SCALARS[tag].build(*self.value(node["parts"]))
        if tag == "dict":
            return dict(self.value(node["items"]))
        if tag == "array":
            return self.array(node["file"])
        if tag == "frame":
            return frames.read_frame(self, node)
        if tag == "index":
            return frames.read_index(self, node)
        if tag == "stack":
            cls = dict if node["of"] == "dict" else self._class(node["of"], node)
            columns = {name: self._unstack(field) for name, field in node["fields"].items()}
            return [
                cls(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)
            ]
        return self._class(tag, node)(**self.named(node["fields"]))

    def named(self, nodes: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.value(node) for name, node in nodes.items()}

    def array(self, name: str) -> Array:
        return read_array(self._archive, name)

    def _class(self, tag: str, node: Mapping[str, Any]) -> Any:
        if tag not in self._classes and ":" in tag:
            raise Unregistered(*tag.split(":", 1))
        if tag not in self._classes:
            raise Newer(f"a {tag!r}")
        for name in node["fields"].keys() - field_names(self._classes[tag]):
            raise Newer(f"a {tag!r} with a field {name!r}")
        return self._classes[tag]

    def _unstack(self, field: Mapping[str, Any]) -> list[Array]:
        values, shapes, which = (self.array(field[part]) for part in ("values", "shapes", "which"))
        dtypes = [np.dtype(name) for name in field["dtypes"]]
        sizes = shapes.prod(axis=1)
        require(all(dtype.kind in "biuf" for dtype in dtypes), "a stack holds something other than numbers")
        require((shapes >= 0).all() and values.shape == (sizes.sum(),), "a stack does not match its shapes")
        # Each is a copy, so that thinning the draws frees their memory.
        pieces = zip(np.split(values, sizes.cumsum()[:-1]), shapes.tolist(), which.tolist(), strict=True)
        return [piece.reshape(shape).astype(dtypes[dtype]) for piece, shape, dtype in pieces]
