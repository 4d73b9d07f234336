"""One contract for every family, on a column that suits it. Only atoms and odd cases need an entry here."""

import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from family_columns import column_for
from numpy.testing import assert_allclose

import paintbox as pb
from paintbox.families import resolve
from paintbox.families.base import OrderedEncoding
from paintbox.families.registry import FAMILIES

USUAL = pd.Series([3, 1, None, 4, 1, 5, 2, 1, 9], dtype="Int64")
FLOATS = USUAL.astype(float)
LINE = np.sinh(np.linspace(-25, 25, 200_001))
# The family, its column, and the values that have a probability. None stands for a density elsewhere.
CASES = {
    **{name: (name, column_for(name, FLOATS), [None]) for name in FAMILIES},
    "left skew": ("skewed", -FLOATS, [None]),
    "angle": ("angle", FLOATS * 40 - 30, [None]),
    "date": ("date", pd.to_timedelta(FLOATS, unit="s").astype("m8[ns]"), [None]),
    "count": ("count", USUAL, range(-2, 300)),
    "overdispersed": ("overdispersed", USUAL * 3 - 3, range(-2, 100_000)),
    "category": ("category", USUAL, [1, 2, 3, 4, 5, 9, 77]),
    "ordinal": ("ordinal", USUAL, [1, 2, 3, 4, 5, 9]),
    "rounded": ("rounded", FLOATS / 2 + 1990, np.arange(1900, 2100, 0.5)),
    "rounded from zero": ("rounded", USUAL - 1, range(-3, 300)),
    "rounded near zero": ("rounded", USUAL + 1, range(-3, 300)),
    "rounded with signs": ("rounded", USUAL - 3, range(-300, 300)),
    "spike": ("spike", FLOATS - 1, [0.0, None]),
    "spike within": ("spike", FLOATS - 3, [0.0, None]),
    "tied": ("tied", FLOATS, [1.0, None]),
    "tied at zero": ("tied", FLOATS - 1, [0.0, None]),
    "tied with signs": ("tied", FLOATS - 3, [-2.0, None]),
}


@pytest.fixture(params=CASES)
def case(request):
    name, column, support = CASES[request.param]
    return resolve(name).fit(column), column, list(support)


def inner_values(encoding, cells):
    """For each primitive, its cells or a value within their bounds."""
    if encoding.primitives[0].sources == 1:
        return cells
    ends = np.where(
        np.isinf(cells), np.nan_to_num(cells[::-1], posinf=0, neginf=0) + np.sign(cells) / 2, cells
    )
    return ends.mean(axis=0, keepdims=True)


def predictives(encoding, column):
    values = inner_values(encoding, encoding.encode(column)[0])
    return [
        primitive.predictive(primitive.statistics(own, np.zeros(len(own), dtype=int), 1), np.full(4, 2.0))
        for primitive, own in zip(encoding.primitives, values, strict=True)
    ]


def density(encoding, column, values):
    cells, total = encoding.encode(pd.Series(values))
    blocks = np.split(cells, len(encoding.primitives))
    for predictive, block in zip(predictives(encoding, column), blocks, strict=True):
        total = total + predictive.log_scores(block)[:, 0]
    return np.exp(total)


def masses(encoding, column, support):
    """Each atom's probability, and the density's integral over each step of a fine grid, by their upper ends."""
    ends = np.array([x for x in support if x is not None], dtype=float)
    mass = density(encoding, column, ends)
    if None in support:
        grid = encoding.cut + np.linspace(0, 360, 20_001) if encoding.family.name == "angle" else LINE
        middles = (grid[1:] + grid[:-1]) / 2
        if encoding.family.name == "date":
            grid = grid[np.abs(grid) < 1e6]
            middles = pd.to_timedelta((grid[1:] + grid[:-1]) / 2, unit="s")
        ends, mass = np.r_[ends, grid[1:]], np.r_[mass, density(encoding, column, middles) * np.diff(grid)]
    return ends, mass


def test_decoding_undoes_encoding(case):
    encoding, column, _ = case
    cells, log_jacobian = encoding.encode(column)
    assert cells.shape == (sum(primitive.sources for primitive in encoding.primitives), len(column))
    assert np.isnan(cells[:, 2]).all() and log_jacobian[2] == 0
    assert np.isfinite(log_jacobian).all()
    kept = np.delete(cells, 2, axis=1).astype(np.float32).astype(float)
    decoded = encoding.decode(inner_values(encoding, kept))
    pd.testing.assert_series_equal(decoded, column.dropna().reset_index(drop=True), atol=1e-6)


def test_probability_on_the_original_scale_sums_to_one_and_to_the_cdf(case):
    encoding, column, support = case
    ends, mass = masses(*case)
    assert mass.sum() == pytest.approx(1, abs=1e-3)
    if isinstance(encoding, OrderedEncoding):
        numbers = ends if encoding.numeric else np.arange(len(ends), dtype=float)
        points = np.r_[
            encoding.to_numbers(column.dropna()), np.quantile(numbers, [0.3, 0.5, 0.7]), -np.inf, np.inf
        ]
        cdf = encoding.cdf(predictives(encoding, column), points)
        assert_allclose(cdf[:, 0], [mass[numbers <= point].sum() for point in points], atol=1e-3)
        assert encoding.has_atoms == (support != [None])


def test_draws_follow_the_cdf_and_are_possible(case):
    encoding, column, _ = case
    rng, given = np.random.default_rng(0), predictives(encoding, column)
    drawn = encoding.decode(np.stack([p.sample(np.zeros(20_000, dtype=int), rng) for p in given]))
    assert drawn.dtype == column.dtype
    assert (density(encoding, column, drawn) > 0).all()
    if isinstance(encoding, OrderedEncoding):
        numbers, points = encoding.to_numbers(drawn), encoding.to_numbers(column.dropna())
        assert_allclose(encoding.snap(numbers), numbers)
        rounding = 0.5 if encoding.family.name == "date" else 0.0  # to whole seconds
        expected = encoding.cdf(given, points + rounding)[:, 0]
        assert_allclose(
            (numbers <= points[:, None]).mean(axis=1), expected, atol=0.015
        )  # over 4 standard errors


def test_wild_values_give_no_nan(case):
    encoding, column, _ = case
    if encoding.numeric and encoding.family.name != "date":
        assert (density(encoding, column, [-1e300, -1e15, 1e-300, 1e15, 1e300]) >= 0).all()
    if encoding.numeric:
        wild = np.tile([-1e30, 1e30], (len(encoding.primitives), 1))
        assert np.isfinite(encoding.to_numbers(encoding.decode(wild))).all()


def test_fields_are_plain(case):
    encoding, column, _ = case
    fields = json.loads(json.dumps(dataclasses.asdict(encoding), allow_nan=False))
    rebuilt = type(encoding)(**{**fields, "family": encoding.family})
    assert_allclose(rebuilt.encode(column)[0], encoding.encode(column)[0])


@pytest.mark.parametrize("name", FAMILIES)
def test_prior_simulations_decode_to_possible_values(name):
    encoding, rng = resolve(name).unfitted(), np.random.default_rng(2)
    for _ in range(20):
        values = np.stack([p.simulate(np.arange(12) % 3, rng)[1] for p in encoding.primitives])
        cells, log_jacobian = encoding.encode(encoding.decode(values))
        assert np.isfinite(log_jacobian).all() and not np.isnan(cells[0]).any()


@pytest.mark.parametrize("name", sorted(set(FAMILIES) - {"date"}))
def test_inf_is_refused_and_a_constant_is_not(name):
    with pytest.raises(pb.DataError, match="'x' has inf in row 'b'"):
        resolve(name).fit(pd.Series([1, np.inf], index=["a", "b"], name="x"))
    constant = column_for(name, [2.0, 2.0])
    assert (density(resolve(name).fit(constant), constant, constant) > 0).all()


@pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
class TestInAFit:
    @pytest.fixture(scope="class")
    @staticmethod
    def fit():
        table = pd.DataFrame(
            {label: pd.concat([c] * 5, ignore_index=True) for label, (_, c, _) in CASES.items()}
        )
        model = pb.CrossCat(types={label: name for label, (name, _, _) in CASES.items()})
        return pb.fit(table, model, chains=2, warmup=10, draws=10, workers=1, progress=False, seed=0)

    def test_summary_and_export(self, fit):
        assert "clusters" in str(fit.summary())
        data = fit.to_arviz(log_likelihood=True, posterior_predictive=True, seed=0)
        assert np.isfinite(data["log_likelihood"]["rows"]).all()
        observed = data["observed_data"]["levels"].sel(level_column="ordinal")
        assert_allclose(observed[:9], [2, 0, np.nan, 3, 0, 4, 1, 0, 5])
        replicates = data["posterior_predictive"]["levels"].sel(level_column="ordinal")
        assert set(np.unique(replicates.fillna(0))) <= set(range(6))

    def test_saving_keeps_every_encoding(self, fit, tmp_path):
        fit.save(tmp_path / "fit.paintbox")
        assert pb.load(tmp_path / "fit.paintbox")._table.encodings == fit._table.encodings

    def test_answers_are_possible_and_in_the_columns_dtypes(self, fit):
        for answer in fit.impute(), fit.impute(draws=1, seed=0)[0], fit.simulate(200, seed=0):
            assert answer.notna().all().all()
            assert answer.dtypes.tolist() == [column.dtype for _, column, _ in CASES.values()]
            assert np.isfinite(fit.logpdf(answer)).all()
