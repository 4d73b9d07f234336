"""Assigning rows that are in a file, or in a Dask DataFrame."""

import pickle

import numpy as np
import pandas as pd
import pytest
from handmade import make_fit

import paintbox as pb
from paintbox.segments import assigning, dask_frames, placing
from paintbox.tables import pieces as in_pieces

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")


def customers(rows, seed):
    rng, group = np.random.default_rng(seed), np.arange(rows) % 3 // 2
    columns = {"x": rng.normal(6 * group), "y": rng.normal(6 * group), "plan": np.where(group, "007", "b")}
    return pd.DataFrame(columns).assign(visits=rng.poisson(2 + 9 * group)), group


NEW = customers(90, 1)[0].mask(np.eye(90, 4, dtype=bool)).assign(id=[f"={n}" for n in range(90)])


@pytest.fixture(scope="module")
def segments():
    model = pb.Multiview(types={"visits": "count"})
    fit = pb.fit(customers(60, 0)[0], model, chains=2, warmup=10, draws=10, workers=1, seed=0)
    return fit.with_segments(2, names=["-low", "high"]).segments()


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.setattr(in_pieces, "PIECE_BYTES", 1000)
    monkeypatch.setattr(assigning, "_PIECE_CELLS", 60)
    NEW.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


def test_a_file_gives_what_its_rows_do_in_memory(segments, rows, tmp_path):
    expected = segments.assign(NEW)
    assert expected["segment"].tolist() == [0, 0, 1] * 30
    pd.testing.assert_frame_equal(segments.assign(rows), expected)
    written = pd.read_csv(segments.assign(rows, out=tmp_path / "new" / "out.csv", index="id"))
    assert list(written) == ["id", "segment", "probability", "outlier", "name"]
    assert written.loc[0, ["id", "name"]].tolist() == ["'=0", "'-low"]
    np.testing.assert_allclose(written["probability"], expected["probability"])
    assert segments.assign(NEW[:0], out=tmp_path / "none.csv").read_text().startswith("row,segment,")


def test_each_notice_comes_once_and_counts_all_pieces(segments, rows):
    NEW.drop(columns="y").assign(visits=np.where(np.arange(90) % 20 == 19, -1, 3)).to_csv(rows, index=False)
    with pytest.warns(pb.DataWarning) as notices:
        segments.assign(rows)
    absent, impossible = (str(notice.message) for notice in notices)
    assert "lack 'y'" in absent and "-1 in row 19 (and 3 more like it)" in impossible
    assert {notice.filename for notice in notices} == {__file__}


def test_a_late_error_leaves_the_old_file(segments, rows, tmp_path):
    NEW.assign(y=[0.5] * 89 + [np.inf]).to_csv(rows, index=False)
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(pb.DataError, match="'y' has inf in row 89"):
        segments.assign(rows, out=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_no_option_is_passed_over(segments, rows):
    with pytest.raises(FileExistsError, match="would overwrite the rows"):
        segments.assign(rows, out=rows)
    with pytest.raises(ValueError, match="plain CSV"):
        segments.assign(rows, out=rows.with_suffix(".parquet"))
    with pytest.raises(TypeError, match="Did you mean 'decimal'"):
        segments.assign(rows, decimals=",")
    with pytest.raises(TypeError, match="for reading a file"):
        segments.assign(NEW, index="id")
    with pytest.raises(pb.DataError, match="no column 'ids'. Did you mean 'id'"):
        segments.assign(rows, index="ids")


def test_a_dask_frame_gives_a_lazy_one_with_the_same_answers(segments):
    frames = pytest.importorskip("dask.dataframe")
    new = NEW.set_index(np.arange(90) * 2).drop(columns="y")
    lazy = frames.from_pandas(new, npartitions=3)
    with pytest.warns(pb.DataWarning, match="lack 'y'") as notices:
        lazy = segments.assign(lazy[lazy["id"].str.len() < 3])  # two partitions are empty
    found = lazy.compute(scheduler="synchronous")
    assert len(notices) == 1 and lazy.npartitions == 3 and lazy.dtypes.equals(found.dtypes)
    with pytest.warns(pb.DataWarning):
        pd.testing.assert_frame_equal(found, segments.assign(new[:10]))
    with pytest.raises(ValueError, match="Drop out="):
        segments.assign(lazy, out="out.csv")


def test_what_workers_get_does_not_grow_with_the_fitted_table():
    sizes = []
    for count in (4_000, 12_000):
        table, group = customers(count, 0)
        found = make_fit(table.drop(columns="visits"), [[([0] * 3, [group])] * 2]).segments()
        parcel = dask_frames.parcel(found._assigner)
        sizes.append(len(parcel))
    assert sizes[1] < sizes[0] + 1_000
    new = NEW[["x", "y", "plan"]]
    pd.testing.assert_frame_equal(pickle.loads(parcel).partition(new), found.assign(new))


@pytest.mark.parametrize("agreeing", [True, False])
def test_few_draws_settle_a_clear_row_only_if_the_others_would_agree(agreeing, monkeypatch):
    rng, (first, second) = np.random.default_rng(0), np.indices((2, 2)).reshape(2, 4).repeat(50, axis=1)
    table = pd.DataFrame({"x": rng.normal(12 * first), "y": rng.normal(12 * second)})
    chains = [[([0, 0], [labels])] * 2 for labels in (first, first, first, first if agreeing else second)]
    quick = make_fit(table, chains).segments(2)
    found = quick.assign(table)
    monkeypatch.setattr(placing, "_CLEAR", 2.0)
    pd.testing.assert_frame_equal(found, make_fit(table, chains).segments(2).assign(table), atol=0.02)
    assert (quick._placer._first == 1) == agreeing
