"""New rows are read as the fitted table was, and whatever is not matched is counted."""

import warnings

import numpy as np
import pandas as pd
import pytest

import paintbox as pb
from paintbox.cli import main

pytestmark = pytest.mark.filterwarnings("error::paintbox.DataWarning", "ignore::paintbox.ConvergenceWarning")

SHORT = {"chains": 2, "warmup": 20, "draws": 10, "seed": 0}
GROUP = np.arange(150) % 3
TABLE = pd.DataFrame(
    {
        "rooms": np.array(["1", "2", "3+"])[GROUP],
        "kind": np.array(["Gentoo", "Adelie", "Chinstrap"])[GROUP],
        "floor": np.array([10, 20, 30])[GROUP],
        "rate": np.array([0.1, 0.2, 0.3], "float32")[GROUP],
        "lift": GROUP == 0,
        "sign": np.array(["+", "-", "-"])[GROUP],
        "day": pd.Timestamp("2024-02-01") + pd.to_timedelta(GROUP * 150 + np.arange(150) % 20, "D"),
        "rent": np.random.default_rng(0).normal(500 + 500 * GROUP, 30).round(2),
    }
)
MODEL = pb.Multiview(views=1, rules=False)


@pytest.fixture(scope="module")
def fit():
    return pb.fit(TABLE, MODEL, **SHORT)


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    """Fitted to a file with days first, decimal commas and a code; then saved and opened."""
    folder = tmp_path_factory.mktemp("german")
    table = TABLE.assign(rent=TABLE["rent"].mask(TABLE.index < 5, -99))
    table.to_csv(folder / "t.csv", sep=";", decimal=",", date_format="%d/%m/%Y", index=False)
    pb.fit(pb.read_table(folder / "t.csv", missing={"rent": [-99]}, text=["rooms"]), MODEL, **SHORT).save(
        folder / "fit"
    )
    return pb.load(folder / "fit")


def rent(fit, **rows):
    return fit.predict("rent", pd.DataFrame(rows)).tolist()


@pytest.mark.parametrize(
    ("name", "written", "meant"),
    [
        ("rooms", [1, 2], ["1", "2"]),
        ("rooms", [1.0, 2.0, np.nan], ["1", "2", None]),
        ("rooms", pd.Categorical([1, 2]), ["1", "2"]),
        ("floor", ["10", "20.0"], [10, 20]),
        ("rate", [0.1, 0.2], np.array([0.1, 0.2], "float32")),
        ("kind", ["Gentoo ", " Adelie"], ["Gentoo", "Adelie"]),
        ("lift", ["True", "FALSE"], [True, False]),
        ("lift", ["yes", "no"], [True, False]),
        ("lift", [1, 0], [True, False]),
    ],
)
def test_labels_match_whatever_their_type_or_spaces(fit, name, written, meant):
    found = rent(fit, **{name: written})
    assert found == rent(fit, **{name: meant}) and found[0] < 600 and found[1] > 900
    pd.testing.assert_frame_equal(
        *(fit.simulate(3, given={name: one[0]}, seed=0) for one in (written, meant))
    )


@pytest.mark.parametrize(
    "ask",
    [
        lambda fit, rows: fit.predict("rent", rows),
        lambda fit, rows: fit.impute(rows),
        lambda fit, rows: fit.logpdf(rows),
        lambda fit, rows: fit.segments().assign(rows),
    ],
    ids=["predict", "impute", "logpdf", "assign"],
)
def test_unseen_labels_are_counted_with_the_nearest_level(fit, ask):
    rows = TABLE[:4].assign(kind=["gentoo", "gentoo", "Emperor", "Gentoo"], rent=np.nan)
    told = r"'kind': 3 rows have labels.*'gentoo' in 2 \(the nearest level is 'Gentoo'\), 'Emperor' in 1"
    with pytest.warns(pb.DataWarning, match=told):
        assert len(ask(fit, rows)) == 4


def test_an_unseen_label_gives_the_unconditional_answer(fit):
    with pytest.warns(pb.DataWarning, match="not seen"):
        assert rent(fit, kind=["Emperor"]) == pytest.approx(rent(fit, kind=[None]), rel=0.05)


def test_dates_decimals_and_codes_are_read_as_the_fitted_files_were(german, tmp_path):
    (tmp_path / "new.csv").write_text("day;rent\n03/07/2024;1.010\n05/02/2024;-99\n")
    meant = pd.DataFrame({"day": pd.to_datetime(["2024-07-03", "2024-02-05"]), "rent": [1010, np.nan]})
    texts = pd.DataFrame({"day": ["03/07/2024", "05/02/2024"], "rent": ["1.010", "-99"]})
    expected = german.predict_proba("kind", meant)
    assert expected.idxmax(axis=1).tolist() == ["Adelie", "Gentoo"]
    for rows in (tmp_path / "new.csv", texts, meant.fillna(-99)):
        pd.testing.assert_frame_equal(german.predict_proba("kind", rows), expected)


def test_ambiguous_dates_with_no_precedent_name_a_remedy_that_works(fit):
    with pytest.raises(pb.DataError, match="dayfirst=False to read_table"):
        rent(fit, day=["03/07/2024"])


def test_what_impute_writes_is_read_back(fit, tmp_path):
    fit.save(tmp_path / "fit")
    assert main(["impute", str(tmp_path / "fit"), "--out", str(tmp_path / "filled.csv")]) == 0
    assert "'+" in (tmp_path / "filled.csv").read_text()
    assert pb.read_table(tmp_path / "filled.csv", text=["rooms"])["sign"].tolist() == TABLE["sign"].tolist()
    assert fit.logpdf(tmp_path / "filled.csv").tolist() == fit.logpdf(TABLE).tolist()


def test_add_rows_matches_labels_and_keeps_keep():
    fit = pb.fit(TABLE, MODEL, keep=4, **SHORT)
    grown = fit.add_rows(TABLE[:2].assign(rooms=[1, 2], rent=[510.5, 990.5]).set_axis([150, 151]), draws=20)
    assert grown.table["rooms"].tolist()[-2:] == ["1", "2"] and grown.draws.views.shape[1] <= 4


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"start": GROUP}, TypeError, "start must be one of.*labels="),
        ({"chains": 10**5}, ValueError, "chains=100,000 is over the limit"),
        ({"warmup": 10**12}, ValueError, "warmup=.* would never end"),
    ],
)
def test_options_that_cannot_work_are_refused_at_once(options, error, message):
    with pytest.raises(error, match=message):
        pb.fit(TABLE, **options)


@pytest.mark.parametrize(
    "days",
    [pd.Categorical(["03/07/2024", "05/02/2024"]), ["03/07/2024", pd.Timestamp("2024-02-05")]],
    ids=["categorical", "mixed"],
)
def test_the_fitted_order_of_dates_holds_in_any_dtype(german, days):
    assert german.predict("kind", {"day": days}).tolist() == ["Adelie", "Gentoo"]


def test_the_fitted_order_holds_in_a_range_and_another_is_announced(german):
    days = german.simulate(20, given={"day": ("01/07/2024", "10/07/2024")}, seed=0)["day"]
    assert (days.dt.month == 7).all()
    with pytest.warns(pb.DataWarning, match="month first, as '02/13/2024' must be"):
        german.predict("kind", {"day": ["02/05/2024", "02/13/2024"]})


@pytest.mark.parametrize(
    ("rows", "message"),
    [({"day": [20240205]}, "holds dates"), ({"rent": ["2024-02-05"]}, "holds no dates")],
)
def test_numbers_and_dates_do_not_pass_for_each_other(fit, rows, message):
    with pytest.raises(pb.DataError, match=message):
        fit.predict("kind", rows)


def test_a_code_far_from_the_fitted_values_gets_a_notice(fit):
    with pytest.warns(pb.DataWarning, match="'rent': 9999 is far from the fitted values"):
        fit.predict("kind", {"rent": [9999]})


def test_a_fit_of_decimal_commas_reads_points_that_a_program_wrote(tmp_path, capsys):
    table = TABLE[["kind"]].assign(mass=TABLE["rent"].round(-1) / 500 + 0.001)
    table.round(3).assign(size=TABLE["rent"]).to_csv(tmp_path / "t.csv", sep=";", decimal=",", index=False)
    fit = pb.fit(tmp_path / "t.csv", MODEL, **SHORT)
    assert fit.impute({"mass": ["1.051"], "kind": [None]})["mass"].tolist() == [1.051]
    fit.save(tmp_path / "fit")
    (tmp_path / "new.csv").write_text("id;note;mass\n1.10;x;2,051\n;;\n007;y;1,051\n")
    with warnings.catch_warnings(action="always"):
        assert main(["impute", str(tmp_path / "fit"), str(tmp_path / "new.csv"), "--index", "id"]) == 0
    out, err = capsys.readouterr()
    assert out.split() == ["id,note,mass", "1.10,x,2.0510", "007,y,1.0510"] and "has no 'note'" in err
    assert "Rows with no values were passed over" in err


def test_new_rows_in_a_survey_file_have_their_labels(tmp_path):
    coded = TABLE[["rent"]].assign(rooms=pd.Categorical.from_codes(GROUP, ["2", "1", "0"]))
    coded.to_stata(tmp_path / "t.dta", write_index=False)
    fit = pb.fit(tmp_path / "t.dta", MODEL, **SHORT)
    assert fit.predict("rent", tmp_path / "t.dta")[:3].tolist() == pytest.approx([500, 1000, 1500], rel=0.05)
