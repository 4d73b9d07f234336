"""The bounds against known values and independent computations, and the manual's map of the paper."""

import decimal
import math
import re
from functools import partial, reduce
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp, rel_entr
from scipy.stats import beta, binom

from paintbox import vote
from paintbox.vote import bounds, expected, inversion
from paintbox.vote.deviation import TOLERANCE, Deviation

KNOWN = {"rows": 1000, "divergence": 2, "delta": 0.05}
# Each takes a Gibbs risk, a disagreement and the options.
BOUNDS = {
    "mcallester": lambda r, d, **options: bounds.mcallester(r, **options),
    "seeger": lambda r, d, **options: bounds.seeger(r, **options),
    "catoni": lambda r, d, **options: bounds.catoni(r, c=1, **options),
    "tandem": lambda r, d, **options: bounds.tandem(r - d / 2, **options),
    "c_bound": bounds.c_bound,
    "joint_c_bound": lambda r, d, **options: bounds.joint_c_bound(r - d / 2, d, **options),
}


def kl(a, b):
    return rel_entr(a, b) + rel_entr(1 - a, 1 - b)


def squared(a, b):
    return 2 * (a - b) ** 2


def catoni(a, b):
    return -np.log1p(b * np.expm1(-1.5)) - 1.5 * a


def hellinger(a, b):
    return 2 - 2 * np.sqrt(a * b) - 2 * np.sqrt((1 - a) * (1 - b))


def narrow_peak(a, b):
    """Its moment is largest near a true rate of 0.004, which an even grid steps over."""
    return np.maximum(0, 5.5 * a - 245 * b)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("mcallester", 0.531850),
        ("seeger", 0.512052),
        ("catoni", 0.586436),
        ("c_bound", 0.560544),
        # Its authors' program prints 0.360433, but the region reaches this at a disagreement of 0.276856.
        ("joint_c_bound", 0.360436),
        ("tandem", 0.353491),
    ],
)
def test_known_values(name, value):
    assert BOUNDS[name](0.2, 0.3, **KNOWN) == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize(("rows", "value"), [(1, 2), (2, 2.5), (120, 14.405326), (1000, 40.303213)])
def test_xi_is_the_binomial_sum(rows, value):
    k = np.arange(rows + 1)
    assert inversion.xi(rows) == pytest.approx(value, abs=1e-6)
    assert inversion.xi(rows) == pytest.approx(binom.pmf(k, rows, k / rows).sum(), rel=1e-12)
    assert inversion.xi(rows) <= 2 * math.sqrt(rows)


@settings(max_examples=60)
@given(st.floats(0, 1), st.floats(1e-9, 50))
def test_inversions_round_outward_and_only_just(observed, budget):
    def exact_kl(true):
        with decimal.localcontext(prec=50):
            a, b = decimal.Decimal(observed), decimal.Decimal(true)
            return sum(p * (p / q).ln() for p, q in [(a, b), (1 - a, 1 - b)] if p)

    low, high = inversion.kl_lower(observed, budget), inversion.kl_upper(observed, budget)
    assert low <= observed <= high
    assert low == 0 or exact_kl(low) >= budget
    assert high == 1 or exact_kl(high) >= budget
    assert exact_kl(min(observed, low + 1e-7)) <= budget
    assert exact_kl(max(observed, high - 1e-7)) <= budget


@pytest.mark.parametrize("name", BOUNDS)
@settings(max_examples=12)
@given(r=st.floats(0, 0.4), share=st.floats(0, 1), rows=st.integers(1, 10**5), divergence=st.floats(0, 20))
def test_bounds_grow_with_risk_divergence_and_confidence_and_shrink_with_rows(
    name, r, share, rows, divergence
):
    d = share * 2 * r * (1 - r)
    bound = partial(BOUNDS[name], rows=rows, divergence=divergence, delta=0.1)
    value = bound(r, d)
    assert min(2 * r, vote.c_bound(r, d)) <= value <= 1
    looser = [bound(r + 0.05, d), bound(r, d, divergence=divergence + 1), bound(r, d, delta=0.01)]
    assert all(other > value or other == 1 for other in looser)
    assert bound(r, d, rows=4 * rows) < value or value == 1


@pytest.mark.parametrize("name", BOUNDS)
def test_hopeless_votes_get_one(name):
    bound = partial(BOUNDS[name], **KNOWN)
    assert bound(0.5, 0.5) == bound(1, 0) == bound(0.9, 0.1) == bound(0.2, 0.3, divergence=1e6) == 1


@pytest.mark.parametrize(
    ("e", "d", "rows"), [(0.05, 0.3, 1000), (0, 0, 100), (0.1, 0, 300), (0.02, 0.1, 200), (0.15, 0.45, 9000)]
)
def test_the_joint_c_bound_is_the_supremum_over_its_region(e, d, rows):
    """The oracle bisects for the region's largest joint error at each of many disagreements."""
    budget = (2 + math.log((inversion.xi(rows) + rows) / 0.05)) / rows
    D = np.linspace(0, 0.4999, 5000)

    def allowed(E):
        return rel_entr(e, E) + rel_entr(d, D) + rel_entr(1 - e - d, 1 - E - D) <= budget

    low, high = e * (1 - D) / (1 - d), 1 - D
    reachable = allowed(low)
    for _ in range(40):
        middle = (low + high) / 2
        low, high = np.where(allowed(middle), [middle, high], [low, middle])
    reached = (1 - np.maximum(0, 1 - 2 * low - D) ** 2 / (1 - 2 * D))[reachable].max()
    assert reached <= bounds.joint_c_bound(e, d, rows=rows, divergence=1) <= reached + 1e-5


def test_unlabelled_rows_tighten_the_c_bound():
    options = {"risk": 0.2, "disagreement": 0.3, **KNOWN}
    assert bounds.c_bound(**options, unlabelled_rows=1000) == bounds.c_bound(**options)
    rates = np.linspace(0.1, 0.4, 300_001)
    risk = rates[kl(0.2, rates) <= (2 + math.log(2 * 40.303213 / 0.05)) / 1000].max()
    differ = rates[kl(0.3, rates) <= (4 + math.log(2 * inversion.xi(10**5) / 0.05)) / 10**5].min()
    bound = bounds.c_bound(**options, unlabelled_rows=10**5)
    assert bound == pytest.approx(1 - (1 - 2 * risk) ** 2 / (1 - 2 * differ), abs=2e-5)
    assert bound < bounds.c_bound(**options)


@pytest.mark.parametrize("rows", [1, 7, 120])
def test_holdout_is_clopper_pearson_and_fails_at_most_delta_of_the_time(rows):
    k = np.arange(rows + 1)
    limits = np.array([bounds.holdout(errors, rows=rows, delta=0.1) for errors in k])
    assert limits == pytest.approx([*beta.isf(0.1, k[:-1] + 1, rows - k[:-1]), 1])
    # Failure is likeliest when the true risk is just above one of the limits.
    assert binom.cdf(k[:-1], rows, limits[:-1]).max() <= 0.1


@pytest.mark.parametrize("deviation", [kl, squared, catoni, hellinger, narrow_peak])
@pytest.mark.parametrize("rows", [1, 40])
def test_the_moments_ceiling_is_sound_and_close(deviation, rows):
    k = np.arange(rows + 1)
    b = (np.sin(np.linspace(1e-4, np.pi / 2 - 1e-4, 4000)) ** 2)[:, None]
    reached = logsumexp(binom.logpmf(k, rows, b) + rows * deviation(k / rows, b), axis=1).max()
    assert reached <= Deviation(deviation, rows).log_moment <= reached + TOLERANCE + 2e-3


@pytest.mark.parametrize("risk", [0, 0.2, 1])
def test_the_general_theorem_gives_the_named_bounds(risk):
    options = {"rows": 100, "divergence": 2}
    pairs = [
        (expected.general(risk, deviation=kl, **options), expected.seeger(risk, **options)),
        (expected.general(risk, deviation=catoni, **options), expected.catoni(risk, c=1.5, **options)),
        (bounds.general(risk, deviation=kl, **options), bounds.seeger(risk, **options)),
        (bounds.general(risk, deviation=catoni, **options), bounds.catoni(risk, c=1.5, **options)),
    ]
    assert all(named - 1e-5 <= general <= named + 5e-4 for general, named in pairs)
    assert (
        risk <= expected.general(risk, deviation=squared, **options) <= expected.mcallester(risk, **options)
    )


def test_disagreement_pays_the_divergence_twice_and_the_moment_once():
    low, high = expected.disagreement(0.3, rows=120, divergence=2)
    assert low < 0.3 < high
    assert kl(0.3, np.array([low, high])) == pytest.approx((4 + math.log(14.405326)) / 120)
    assert expected.disagreement(0.3, rows=120, divergence=2, deviation=kl) == pytest.approx(
        (low, high), abs=3e-4
    )


def test_corollary_1_as_printed_is_only_looser():
    bound = expected.mcallester(0.2, rows=1000, divergence=2)
    assert bound == pytest.approx(0.2 + math.sqrt((2 + math.log(40.303213)) / 2000))
    assert bound < 0.2 + math.sqrt((2 + math.log(2 * math.sqrt(1000))) / 2000)  # as printed, at delta = 1


@pytest.mark.parametrize(
    ("deviation", "message"),
    [
        (lambda a, b: a * b, "not convex"),
        (lambda a, b: np.sqrt(np.abs(a - b)), "not convex"),
        (lambda a, b: (a - b) ** 2 + 1e-3 * np.sin(90 * b), "not convex"),
        (lambda a, b: kl(b, a), "is inf"),
        (lambda a, b: a * np.log(a / b), "rel_entr"),
        (lambda a, b: math.exp(b - a), "element by element"),
        (lambda a, b: 0.0, "element by element"),
        ("kl", "must be a function"),
    ],
)
def test_unfit_deviations_are_refused(deviation, message):
    with pytest.raises((TypeError, ValueError), match=message):
        expected.general(0.2, deviation=deviation, rows=50, divergence=1)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        *[({"delta": delta}, "delta must be") for delta in (0, 1, 95, math.nan, "0.05")],
        *[({"rows": rows}, "rows must be") for rows in (0, 10.5)],
        ({"divergence": math.inf}, "prior rules out"),
        ({"divergence": math.nan}, "divergence must be"),
        ({"divergence": -1}, "divergence must be"),
    ],
)
def test_bad_options_are_refused(option, message):
    for bound in BOUNDS.values():
        with pytest.raises((TypeError, ValueError), match=message):
            bound(0.2, 0.3, **KNOWN | option)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bounds.seeger(20, **KNOWN), "risk must be between 0 and 1"),
        (lambda: bounds.tandem(math.nan, **KNOWN), "joint_error must be"),
        (lambda: bounds.catoni(0.2, c=0, **KNOWN), "c must be"),
        (lambda: bounds.c_bound(0.2, 0.6, **KNOWN), "between 0 and 1/2"),
        (lambda: bounds.c_bound(0.1, 0.3, **KNOWN), "same rows"),
        (lambda: bounds.c_bound(0, 0.3, unlabelled_rows=10**4, **KNOWN), "one population"),
        (lambda: bounds.joint_c_bound(0.01, 0.3, **KNOWN), "at most 0.18"),
        (lambda: bounds.holdout(0.1, rows=10), "errors must be a whole number"),
        (lambda: bounds.holdout(11, rows=10), "at most rows"),
    ],
)
def test_impossible_quantities_are_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_the_manual_maps_the_whole_paper_to_functions_and_tests_that_exist():
    tests = Path(__file__).parent
    page = (tests.parents[1] / "docs" / "bounds.md").read_text("utf-8")
    rows = re.findall(r"^\| (.+) \| (.+) \| `(test_\w+\.py)::(\w+)` \|$", page, re.MULTILINE)
    mapped = " ".join(row[0] for row in rows)
    counts = {"Equation": 6, "Lemma": 2, "Theorem": 4, "Corollary": 1}
    assert all(f"{kind} {n + 1}" in mapped for kind, count in counts.items() for n in range(count))
    for _, functions, file, test in rows:
        assert f"def {test}(" in (tests / file).read_text("utf-8")
        assert all(reduce(getattr, name.split("."), vote) for name in re.findall(r"`([\w.]+)", functions))
