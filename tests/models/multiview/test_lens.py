"""Adjusting, sources, wide tables and documents: what is found, and that every question is still answered."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import paintbox as pb
from paintbox.models.multiview.lens import wide
from paintbox.models.multiview.lens.effects import slopes
from paintbox.partitions.distances import adjusted_rand_index as ari
from paintbox.sklearn import CrossCatClustering

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning", "ignore:Set aside")

SHORT = {"chains": 2, "warmup": 15, "draws": 20, "seed": 0}
ROWS = 240


def columns(rng, width, *clusterings, size=1.0, factors=3):
    """Every column shows each clustering a little, beside stronger factors."""
    cells = rng.normal(size=(ROWS, width)) + rng.normal(size=(ROWS, factors)) @ rng.normal(
        size=(factors, width)
    )
    return cells + sum(size * rng.normal(size=(labels.max() + 1, width))[labels] for labels in clusterings)


def documents(rng, topics, words):
    """Of very unequal lengths. Each topic favours its own few of the words."""
    shares = np.tile(1 / np.arange(10, words + 10), (topics.max() + 1, 1))
    for own in shares:
        own[rng.choice(min(words, 400), 40, replace=False)] *= 12
    lengths = rng.lognormal(4.8, 0.7, len(topics)).astype(int) + 20
    drawn = [
        rng.choice(words, size, p=shares[k] / shares[k].sum())
        for k, size in zip(topics, lengths, strict=True)
    ]
    rows = np.repeat(np.arange(len(topics)), lengths)
    return sparse.csr_array((np.ones(len(rows)), (rows, np.concatenate(drawn))), (len(topics), words))


def best(fit, truth):
    return max(ari(fit.segments(view=view).labels, truth) for view in fit.clusters)


@pytest.fixture(scope="module")
def sites():
    """Sites differ more than groups do, and each has mostly one of the groups."""
    rng = np.random.default_rng(0)
    site, age = rng.integers(3, size=ROWS), rng.uniform(20, 80, ROWS)
    group = (rng.random(ROWS) < np.array([0.25, 0.5, 0.75])[site]).astype(int)
    cells = rng.normal(size=(ROWS, 5)) + np.outer(group, [4, -4, 3, 0, 0]) + 8 * rng.normal(size=(3, 5))[site]
    table = pd.DataFrame(cells + np.outer(age, [0.2, 0, 0.1, 0.3, 0]), columns=list("abcde"))
    table = table.assign(e=table["e"] > table["e"].median(), site=site, age=age)
    return table, group, pb.fit(table, pb.Multiview(adjust_for=["site", "age"]), **SHORT)


@pytest.fixture(scope="module")
def sourced():
    rng = np.random.default_rng(1)
    first, second = rng.integers(3, size=ROWS), rng.integers(2, size=ROWS)
    parts = [
        columns(rng, 40, first),
        5 * np.eye(3)[first] + rng.normal(size=(ROWS, 3)),
        columns(rng, 60, second),
    ]
    parts[0][:30] = np.nan
    return parts, first, second, pb.fit(parts, **SHORT)


@pytest.fixture(scope="module")
def pixels():
    rng = np.random.default_rng(2)
    person, pose = rng.integers(4, size=ROWS), rng.integers(3, size=ROWS)
    table = pd.DataFrame(columns(rng, 120, person, pose)).add_prefix("p").mask(rng.random((ROWS, 120)) < 0.02)
    return table, person, pose, pb.fit(table, **SHORT)


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(3)
    counts = documents(rng, topics := rng.integers(4, size=ROWS), 50_000)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(wide, "_WORDS_SHOWN", 60)
        return counts, topics, pb.fit(counts, **SHORT)


def test_what_is_adjusted_for_leaves_the_segments(sites):
    table, group, fit = sites
    assert ari(fit.segments().labels, group) > 0.95
    assert ari(pb.fit(table.drop(columns=["site", "age"]), **SHORT).segments().labels, group) < 0.5
    assert fit.set_aside == {"site": "adjusted for", "age": "adjusted for"} and "site" not in fit.views
    assert "site (labels), age (a number)" in " ".join(str(fit.summary()).split())


def test_predictions_use_the_adjusting_columns(sites):
    table, _, fit = sites
    error = (fit.predict("d", table[["site", "age"]]) - table["d"]).std()
    assert error < 1.5 and table["d"].std() > 5


def test_gaps_and_unadjustable_columns_get_a_notice(sites):
    table = sites[0]
    table = table.assign(age=table["age"].mask(table.index < 3), town=np.array(list("xyz"))[table["site"]])
    with pytest.warns(pb.DataWarning) as caught:
        pb.Multiview(adjust_for=["site", "age"]).bind(table, "search")
    assert [("missing in 3 rows" in str(one.message), "'town'" in str(one.message)) for one in caught] == [
        (True, False),
        (False, True),
    ]


def test_another_clustering_than_the_one_known_in_a_wide_table(pixels):
    table, person, pose, _ = pixels
    fit = pb.fit(table.assign(person=person), pb.Multiview(adjust_for=["person"]), **SHORT)
    assert ari(fit.segments().labels, pose) > 0.95


def test_sources_that_share_a_clustering_share_a_view(sourced):
    _, first, second, fit = sourced
    views = fit.sources["view"]
    assert views[0] == views[1] != views[2] and fit.sources["columns"].tolist() == [40, 3, 60]
    assert fit.views.tolist() == np.repeat(views, [40, 3, 60]).tolist()
    assert best(fit, first) > 0.95 and best(fit, second) > 0.95


def test_a_wide_source_of_noise_does_not_outvote_a_narrow_one():
    rng = np.random.default_rng(0)
    groups = rng.integers(3, size=ROWS)
    table = pd.DataFrame(
        np.hstack([5 * np.eye(3)[groups] + rng.normal(size=(ROWS, 3)), columns(rng, 200, factors=8)])
    )
    fit = pb.fit(table, pb.Multiview(sources={"narrow": range(3), "wide": range(3, 203)}, views=1), **SHORT)
    assert ari(fit.segments().labels, groups) > 0.95
    assert fit.sources.loc["narrow", "tells"] > 0.9 and fit.sources.loc["wide", "tells"] < 0.05


def test_a_source_that_a_row_lacks_is_imputed_from_the_others(sourced):
    parts, first, _, fit = sourced
    centres = np.array([parts[0][30:][first[30:] == k].mean(axis=0) for k in range(3)])
    filled = fit.impute().to_numpy()[:30, :40]
    assert (((filled[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1) == first[:30]).mean() > 0.9


def test_two_views_in_the_same_columns(pixels):
    _, person, pose, fit = pixels
    assert best(fit, person) > 0.95 and best(fit, pose) > 0.95 and fit.views.nunique() == 2


@pytest.mark.parametrize("gaps", ["half the columns", 0.7, 0.85])
def test_gaps_in_some_rows_of_a_wide_table_make_no_segments(gaps):
    rng, groups = np.random.default_rng(0), np.arange(ROWS) % 3
    cells = columns(rng, 120, groups, size=3, factors=0)
    cells[ROWS // 2 :][
        np.tile(np.arange(120) >= 60, (ROWS // 2, 1))
        if isinstance(gaps, str)
        else rng.random((ROWS // 2, 120)) < gaps
    ] = np.nan
    assert ari(pb.fit(cells, **SHORT).segments().labels, groups) > 0.95


def test_lists_of_sources_are_not_misaligned(sourced, sites):
    (first, second, third), *_, fit = sourced
    with pytest.raises(pb.DataError, match="fewer than were fitted"):
        fit.segments().assign([first[:, 1:], second, third])
    table = sites[0]
    with pytest.raises(pb.DataError, match="another order"):
        pb.fit([table[["a", "b"]], table[["c", "d"]][::-1]])
    model = pb.Multiview(adjust_for=["site"])
    assert list(model.bind([table[["a", "b"]], table["c"], table["site"]], "search").lens.sources) == [0, 1]


def test_a_wide_table_with_no_groups_has_no_segments():
    assert not pb.fit(columns(np.random.default_rng(0), 150, factors=10), **SHORT).segments().labels.any()


def test_columns_are_modelled_as_they_are_if_they_fall_into_sets_or_the_user_says_so(pixels):
    separate = pb.datasets.planted(150, 120, views=4, types=["real"], seed=0).table
    for table, model in ((separate, pb.Multiview()), (pixels[0], pb.Multiview(sources={}))):
        assert model.bind(table, "search").table.columns.equals(table.columns)


def test_documents_fall_into_topics_and_words_into_views(corpus):
    counts, topics, fit = corpus
    assert ari(fit.segments().labels, topics) > 0.9
    assert fit.views.index.tolist() == list(range(50_000)) and fit.table.shape == (ROWS, 60)
    with pytest.raises(pb.DataError, match="same vocabulary"):
        fit.segments().assign(counts[:, :100])


def test_documents_of_one_topic_are_not_clustered_by_length():
    counts = documents(np.random.default_rng(0), np.zeros(ROWS, int), 300)
    lengths = pd.Series(np.log(counts.sum(axis=1)))
    labels = pb.fit(counts, **SHORT).segments().labels
    assert lengths.groupby(labels).transform("mean").var() < 0.05 * lengths.var()


@pytest.mark.parametrize("case", ["sites", "sourced", "pixels", "corpus"])
def test_every_question_is_answered_and_survives_saving(case, request, tmp_path):
    data, *_, fit = request.getfixturevalue(case)
    rows = [part[40:60] for part in data] if case == "sourced" else data[40:60]
    labels, column, few = fit.segments().labels, fit.types.index[1], fit.table[40:44]
    assert (fit.segments().assign(rows)["segment"].to_numpy() == labels[40:60]).mean() >= 0.9
    fit.with_segments().save(tmp_path / "fit")
    loaded = pb.load(tmp_path / "fit")
    assert loaded.views.equals(fit.views) and loaded.logpdf(few).equals(fit.logpdf(few))
    assert loaded.segments().assign(rows).equals(fit.segments().assign(rows))
    assert loaded.resume(draws=2).draws.views.shape == (2, 22, len(fit.types))
    new = rows.reset_index(drop=True) if isinstance(rows, pd.DataFrame) else rows
    longer = loaded.add_rows(new, warmup=3, draws=5, seed=0)
    assert (longer.segments().labels[ROWS:].to_numpy() == labels[40:60]).mean() >= 0.9
    assert fit.dependence().shape == fit.dependence_errors().shape == (len(fit.types),) * 2
    assert list(fit.loadings.index) == list(fit.types.index)
    assert (
        fit.cluster_probabilities(rows, view=0).shape[0] == 20
        and len(fit.similar_rows(0, context=column)) == 10
    )
    assert fit.credible_ball(0).radius >= 0 and len(fit.segments().typical(1)) == labels.nunique()
    assert fit.simulate(3, seed=0).shape == (3, fit.table.shape[1]) and fit.predict(column, few).notna().all()
    assert len(fit.surprise(top=2, states=2)) == 2 and fit.replicate(column, draws=2, seed=0).shape == (
        ROWS,
        2,
    )
    if case in ("sites", "corpus"):
        assert fit.to_arviz(log_likelihood=True)["log_likelihood"]["rows"].shape == (2, 20, ROWS)
        assert "What was clustered" in fit.report(tmp_path / "page.html").read_text()


def test_a_checkpoint_goes_on_even_from_before_wide_tables_were_summarised(pixels, tmp_path, monkeypatch):
    table, options = pixels[0][:60], {"chains": 1, "warmup": 1, "draws": 3, "checkpoint": tmp_path / "run"}
    with monkeypatch.context() as patch:
        patch.setattr(wide, "WIDE_TABLE", 10_000)
        old = pb.fit(table, seed=0, **options)
    assert pb.fit(table, seed=0, **options).clusters.equals(old.clusters)


def test_the_estimator_takes_a_list_of_arrays_and_sparse_counts(sourced, corpus, monkeypatch):
    monkeypatch.setattr(wide, "_WORDS_SHOWN", 60)
    for data, truth in ((sourced[0][:2], sourced[1]), corpus[:2]):
        estimator = CrossCatClustering(pb.Multiview(views=1), chains=1, warmup=10, draws=10, random_state=0)
        assert ari(estimator.fit(data).labels_, truth) > 0.9 and ari(estimator.predict(data), truth) > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sources": {"x": ["a", "b"], "y": ["b"]}}, "'b' is in both source 'x' and source 'y'"),
        ({"sources": {"x": ["a", "z"]}}, "Source 'x' names a column 'z'"),
        ({"sources": {"x": []}}, "no columns"),
        ({"sources": ["a", "b"]}, "must name groups of columns"),
        ({"sources": {"x": ["a", "b"]}, "apart": [["a", "b"]]}, "would part them"),
        ({"sources": {"x": ["a"]}, "ignore": ["a"]}, "both ignore= and sources="),
        ({"adjust_for": ["id"]}, "240 levels in 240 rows"),
        ({"adjust_for": ["one"]}, "does not vary"),
        ({"adjust_for": ["cite"]}, "adjust_for= names a column 'cite'.*'site'"),
        ({"adjust_for": "site"}, "must be a list"),
        ({"adjust_for": ["site"], "ignore": ["site"]}, "both adjust_for= and ignore="),
    ],
)
def test_a_bad_option_is_named(sites, options, message):
    table = sites[0].assign(id=[f"r{row}" for row in range(ROWS)], one=1)
    with pytest.raises((TypeError, ValueError), match=message), warnings.catch_warnings(action="ignore"):
        pb.Multiview(**options).bind(table, "search")


def test_sources_of_other_rows_and_questions_of_the_prior_are_refused():
    with pytest.raises(pb.DataError, match="Source 1 has 4 rows, and source 0 has 5"):
        pb.fit([np.eye(5), np.eye(4)])
    with pytest.raises(ValueError, match="takes no adjust_for="):
        pb.Multiview(adjust_for=["site"]).simulate(5, 2)


@pytest.mark.parametrize("seed", range(3))
def test_a_site_that_is_mostly_one_group_is_not_credited_with_it(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(3, size=400)
    sites = np.where(rng.random(400) < 0.8, groups, rng.integers(3, size=400))
    effects = 6 * rng.normal(size=(3, 6))
    cells = 4 * np.eye(3, 6)[groups] + effects[sites] + rng.normal(size=(400, 6))
    errors = slopes(cells, np.eye(3)[sites]) - effects
    assert np.abs(errors - errors.mean(axis=0)).max() < 0.7


def test_rows_that_are_foreign_beyond_the_components_are_flagged():
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(3, 120))[np.arange(300) % 3] + rng.normal(size=(300, 120))
    segments, new = pb.fit(cells[:150], **SHORT).segments(), cells[150:]
    assert segments.assign(np.where(rng.random(new.shape) < 0.3, np.nan, new))["outlier"].mean() < 0.03
    assert segments.assign(new + 10)["outlier"].all()


def test_small_images_are_summarised_and_a_questionnaire_as_wide_is_not():
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(3, 64))[np.arange(150) % 3] + rng.normal(size=(150, 64))
    images, answers = np.rint(8 + 5 * cells).clip(0, 16), np.rint(3 + cells).clip(1, 5)
    said = [str(pb.fit(one, chains=1, warmup=2, draws=2, seed=0).summary()) for one in (images, answers)]
    assert ["What was clustered" in one for one in said] == [True, False]
