"""`method="variational"` as a user meets it. Its maths is proved in exactness/test_variational.py."""

import numpy as np
import pandas as pd
import pytest
from family_columns import column_for
from places import ROOT

import paintbox as pb
from paintbox.families.registry import FAMILIES
from paintbox.models.crosscat.variational import ascent, fitting
from paintbox.partitions.distances import adjusted_rand_index

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

RNG = np.random.default_rng(0)
FIRST, SECOND = RNG.integers(3, size=150), RNG.integers(2, size=150)
TABLE = pd.DataFrame(
    {
        "a": RNG.normal(6.0 * FIRST),
        "b": RNG.poisson(np.array([30, 2, 12])[FIRST]),
        "c": np.array(list("xyz"))[FIRST],
        "d": RNG.normal(7.0 * SECOND),
        "e": RNG.lognormal(3.0 * SECOND, 0.4),
        "f": np.array(list("uv"))[SECOND],
    }
).mask(RNG.random((150, 6)) < 0.05)
MODEL = pb.CrossCat(types={"b": "count"})


def approximate(table=TABLE, model=MODEL, **options):
    return pb.fit(table, model, **{"method": "variational", "restarts": 1, "draws": 20, "seed": 0, **options})


def assert_recovers(fit):
    assert adjusted_rand_index(fit.views, [0, 0, 0, 1, 1, 1]) == 1
    assert adjusted_rand_index(fit.clusters[fit.views["a"]], FIRST) > 0.95
    assert adjusted_rand_index(fit.clusters[fit.views["d"]], SECOND) > 0.95


@pytest.fixture(scope="module")
def fit():
    return approximate(restarts=2)


def test_it_finds_the_structure_with_a_bound_that_never_falls(fit):
    assert_recovers(fit)
    assert fit.diagnostics().converged
    assert fit.bounds.diff().min().min() > -1e-8
    assert fit.bounds.max().tolist() == pytest.approx(fit.diagnostics().table["bound"].tolist())


@pytest.mark.parametrize("start", ["together", "apart"])
def test_views_split_and_merge_from_a_poor_start(start):
    fit = approximate(start=start)
    assert_recovers(fit)
    assert fit.bounds.diff().min().min() > -1e-8


def test_a_long_table_is_searched_on_a_sample(monkeypatch):
    monkeypatch.setattr(ascent, "FIRST_ROWS", 60)
    assert_recovers(approximate())


def test_threads_do_not_change_the_result(fit):
    again = approximate(restarts=2, workers=2)
    assert again.bounds.equals(fit.bounds)
    assert np.array_equal(again.draws.clusters("a"), fit.draws.clusters("a"))


def test_it_answers_questions(fit):
    assert isinstance(fit, pb.CrossCatFit)
    assert fit.predict("c", {"a": 12.0}).tolist() == ["z"]
    assert np.isfinite(fit.logpdf(TABLE.head())).all()
    assert fit.impute().notna().all().all()
    assert fit.simulate(30, given={"f": "v"}, seed=0)["d"].median() > 5
    assert len(list(fit.draws.feature_partitions())) == 20


def test_it_is_marked_approximate_everywhere(fit, tmp_path):
    page = fit.report(tmp_path / "report.html").read_text(encoding="utf-8")
    exported = fit.to_arviz(log_likelihood=True)["posterior"].attrs
    assert exported["inference_method"] == fit.method == "variational"
    assert "approximate" in exported
    shown = [repr(fit), repr(fit.summary()), repr(fit.diagnostics()), fit.diagnostics()._repr_html_(), page]
    for text in shown:
        assert "approximate" in text.lower()
        assert "R-hat" not in text.replace("base64", "") and "chains" not in text


def test_it_is_saved_as_it_is(fit, tmp_path):
    fit.save(tmp_path / "fit.paintbox")
    loaded = pb.load(tmp_path / "fit.paintbox")
    assert repr(loaded.summary()) == repr(fit.summary())
    assert loaded.bounds.equals(fit.bounds)
    with pytest.raises(pb.DataError, match="another method"):
        pb.fit(TABLE, MODEL, chains=1, checkpoint=tmp_path / "fit.paintbox")


def test_the_first_releases_file_opens():
    loaded = pb.load(ROOT / "tests" / "saved" / "variational_1.paintbox")
    assert (loaded.method, loaded.bounds.shape[1], loaded.diagnostics().converged) == ("variational", 2, True)
    assert adjusted_rand_index(loaded.clusters[0], loaded.table["a"]) == 1


def test_fixed_views_are_kept():
    fit = approximate(model=pb.CrossCat(views=[["a", "d"], ["c"]]))
    views = fit.draws.views[0]
    assert (views[:, 0] == views[:, 3]).all() and (views[:, 0] != views[:, 2]).all()
    with pytest.raises(ValueError, match="more than 1 views.*max_views="):
        approximate(model=fit.model, max_views=1)


@pytest.mark.parametrize(("option", "limit"), [("max_views", 1), ("max_clusters", 2)])
def test_reaching_a_truncation_warns(option, limit):
    with pytest.warns(pb.ConvergenceWarning, match=f"truncation at {limit} .* raise {option}="):
        fit = approximate(**{option: limit})
    assert (fit.views.nunique() if option == "max_views" else fit.clusters.nunique().max()) == limit
    assert "not converged" in repr(fit)


def test_restarts_that_disagree_warn(monkeypatch):
    monkeypatch.setattr(ascent, "MAX_ROUNDS", 0)
    with pytest.warns(pb.ConvergenceWarning, match="still rising.*Only one of 2 restarts"):
        approximate(pd.DataFrame(np.random.default_rng(0).random((60, 1))), pb.CrossCat(), restarts=2)


def test_a_time_limit_returns_what_there_is():
    with pytest.warns(pb.ConvergenceWarning, match="time_limit="):
        assert approximate(restarts=3, time_limit=1e-9).bounds.shape == (1, 1)


def test_ctrl_c_returns_what_there_is(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    def until_told(sampler, target, rng, out_of_time):
        while not out_of_time():
            pass
        return ascent.ascend(sampler, target, rng, out_of_time)

    monkeypatch.setattr(fitting, "wait", interrupt)
    monkeypatch.setattr(fitting, "ascend", until_told)
    with pytest.warns(pb.ConvergenceWarning, match="interrupted"):
        assert len(approximate(restarts=3).clusters) == len(TABLE)


GRADED = TABLE[["a"]].assign(grade=pd.Categorical.from_codes(FIRST, ["low", "mid", "high"], ordered=True))


def test_a_guessed_family_with_latents_is_replaced():
    with pytest.warns(pb.DataWarning, match="'grade' as category, not ordinal") as caught:
        fit = approximate(GRADED, pb.CrossCat())
    assert {one.filename for one in caught if "not ordinal" in str(one.message)} == {__file__}
    assert fit.types["grade"] == "category"
    assert fit.impute()["grade"].dtype == GRADED["grade"].dtype


@pytest.mark.parametrize("family", ["ordinal", "rounded", "tied", "overdispersed"])
def test_a_declared_family_with_latents_is_refused(family):
    with pytest.raises(pb.DataError, match=f"'b' is declared '{family}'.*Declare it .*method='gibbs'"):
        approximate(model=pb.CrossCat(types={"b": family}))


def test_every_other_family_is_taken():
    names = [name for name, family in FAMILIES.items() if family.unfitted().primitives[0].sources == 1]
    table = pd.DataFrame(
        {name: column_for(name, RNG.poisson(np.array([8, 80])[SECOND]) + 1) for name in names}
    )
    table["category"] = SECOND
    fit = approximate(table, pb.CrossCat(types={name: name for name in names}, views=1))
    assert fit.types.tolist() == names
    assert adjusted_rand_index(fit.clusters[0], SECOND) > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chains": 2}, "chains= does not apply. Use restarts="),
        ({"warmup": 0}, "warmup= does not apply"),
        ({"keep": 5}, "keep= does not apply"),
        ({"checkpoint": "run.paintbox"}, "checkpoint= does not apply"),
        ({"start": "variational"}, "Only Gibbs chains"),
        ({"restarts": 0}, "restarts must be at least 1"),
        ({"method": "gibbs"}, "restarts= does not apply.*method='variational'"),
        ({"method": "variatonal"}, "Did you mean 'variational'"),
        ({"model": pb.CrossCat(rows=pb.Gnedin())}, "PitmanYor for rows=, not Gnedin"),
    ],
)
def test_options_that_do_not_apply_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        approximate(**options)


def test_there_are_no_chains_to_continue(fit):
    with pytest.raises(ValueError, match="start='variational'"):
        fit.resume(draws=5)
    with pytest.raises(ValueError, match="afresh"):
        fit.add_rows(TABLE.head(1))


@pytest.mark.parametrize(
    "model",
    [MODEL, pb.CrossCat(rows=pb.FiniteDirichlet(3), types={"b": "overdispersed"})],
    ids=["default", "other"],
)
def test_it_starts_gibbs_chains(model):
    fit = pb.fit(TABLE, model, start="variational", chains=1, warmup=0, draws=5, workers=1, seed=0)
    assert fit.method == "gibbs"
    assert_recovers(fit)
