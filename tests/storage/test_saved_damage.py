"""A file that is cut short, damaged, foreign or newer gets a clear error, before any kernel sees it."""

import io
import json
import zipfile
from functools import reduce
from operator import getitem

import numpy as np
import pytest
from places import ROOT

import paintbox as pb

GOOD = ROOT / "tests" / "saved" / "version_1.paintbox"
CHAIN, TABLE = ("run", "chains", 1), ("data", "table", "fields")
STATE, KEPT = (*CHAIN, "state", "fields"), (*CHAIN, "kept", "fields")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.paintbox"


def rewrite(path, place, change):
    """Copy the good file, with valid checksums and one entry of its manifest, or that entry's array, changed."""
    with zipfile.ZipFile(GOOD) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    parent = reduce(getitem, place[:-1], manifest)
    entry = parent[place[-1]]
    name = entry.get("file") if isinstance(entry, dict) else entry
    if isinstance(name, str) and name in members:
        np.save(buffer := io.BytesIO(), change(np.load(io.BytesIO(members[name]))))
        members[name] = buffer.getvalue()
    else:
        parent[place[-1]] = change(entry)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("length", [50, 5_000, -30, -1])
def test_a_truncated_file(path, length):
    path.write_bytes(GOOD.read_bytes()[:length])
    with pytest.raises(pb.DataError, match="run.paintbox is damaged or cut short"):
        pb.load(path)


def test_a_changed_byte_is_noticed_or_harmless(path):
    good, refused = GOOD.read_bytes(), 0
    for position in np.linspace(0, len(good) - 1, 50, dtype=int):
        path.write_bytes(good[:position] + bytes([good[position] ^ 0x55]) + good[position + 1 :])
        try:
            pb.load(path).save(path)
        except pb.DataError:
            refused += 1
        else:
            pb.load(GOOD).save(path.with_name("good"))
            assert path.read_bytes() == path.with_name("good").read_bytes()
    assert refused > 25


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", {"x.npy": ""}, {"manifest.json": "{}"}], ids=repr)
def test_a_foreign_file(path, content):
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(*next(iter(content.items())))
    with pytest.raises(pb.DataError, match="not a saved fit"):
        pb.load(path)


@pytest.mark.parametrize(
    ("place", "change", "message"),
    [
        (("version",), lambda _: 2, "format version 2"),
        (("model", "type"), lambda _: "collections.Counter", "'collections.Counter'"),
        (("model", "fields"), lambda fields: fields | {"novelty": 1}, "field 'novelty'"),
    ],
)
def test_a_newer_file(path, place, change, message):
    with pytest.raises(pb.DataError, match=f"{message}.*Upgrade"):
        pb.load(rewrite(path, place, change))


def test_a_field_that_a_file_lacks_takes_its_default(path):
    older = rewrite(
        path, ("model", "fields", "rows", "fields"), lambda fields: {"discount": fields["discount"]}
    )
    assert pb.load(older).model.rows == pb.PitmanYor(discount=0.1)


def test_the_other_byte_order_opens(path):
    swapped = rewrite(path, (*STATE, "labels"), lambda x: np.asfortranarray(x.astype(x.dtype.newbyteorder())))
    labels, expected = (pb.load(file)._run.members[1].state.labels for file in (swapped, GOOD))
    np.testing.assert_array_equal(labels, expected, strict=True)
    assert labels.flags.c_contiguous and labels.flags.writeable


@pytest.mark.parametrize(
    ("place", "change", "message"),
    [
        ((*STATE, "labels"), lambda x: x - 1, "clusters are out of range"),
        ((*STATE, "labels"), lambda x: x + 1, "clusters are misnumbered"),
        ((*STATE, "labels"), lambda x: x[:, 1:], "shape"),
        ((*STATE, "labels"), lambda x: x.astype(np.int64), "dtypes"),
        ((*STATE, "labels"), lambda x: x.astype(object), "other than numbers"),
        ((*STATE, "views"), lambda x: x + 1, "views are misnumbered"),
        ((*STATE, "hypers"), lambda x: -x, "hyperparameter"),
        ((*STATE, "latent"), lambda x: x[1:], "latent"),
        ((*STATE, "row_parameters"), lambda x: x * np.nan, "law's parameter"),
        ((*KEPT, "labels", "values"), lambda x: x + 99, "clusters are out of range"),
        ((*KEPT, "labels", "shapes"), lambda x: x + 1, "stack"),
        ((*CHAIN, "traces"), lambda x: x[1:], "traces"),
        ((*CHAIN, "kept"), lambda _: [], "draws"),
        ((*CHAIN, "sweeps"), lambda _: "many", "sweeps"),
        ((*TABLE, "cells"), lambda x: x + 5, "level is out of range"),
        ((*TABLE, "cells"), lambda x: x[1:], "cells"),
        (("data", "grouping", "fields", "apart"), lambda x: x + 99, "kept apart"),
        (("run", "plan", "fields", "keep"), lambda _: 0, "plan"),
        (("data",), lambda _: {}, "lacks 'table'"),
    ],
)
def test_contents_are_checked(path, place, change, message):
    with pytest.raises(pb.DataError, match=f"is damaged.*{message}"):
        pb.load(rewrite(path, place, change))
