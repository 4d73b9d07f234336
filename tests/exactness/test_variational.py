"""The variational bound, against enumeration and against its own definition."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import betaln, entr, logsumexp

import paintbox as pb
from paintbox.core.packing import first_hypers
from paintbox.models.crosscat.variational import field as updates
from paintbox.models.crosscat.variational import likelihoods, mixture
from paintbox.models.crosscat.variational.ascent import draw_states
from paintbox.models.crosscat.variational.field import Field, Target
from paintbox.models.crosscat.variational.seeding import certain

from . import oracle
from .cases import TABLE, TYPES, column_factor, law_factor, model_of

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
each_law = pytest.mark.parametrize("law", [pb.DirichletProcess(1.5), pb.PitmanYor(0.4, 0.35)], ids=repr)

LOGS = np.log(TABLE["positive"].dropna())
# The oracle scores standardised cells.
JACOBIAN = -5 * np.log(TABLE["real"].std(ddof=0)) - 5 * np.log(LOGS.std(ddof=0)) - LOGS.sum()
COLUMNS = np.array([column_factor(name, family).marginal for name, family in TYPES.items()])


def log_evidence(law, allowed=lambda views: True):
    rows, terms = law_factor(law, len(TABLE)).marginal, []
    for views, prior in zip(oracle.partitions(4), law_factor(law, 4).marginal, strict=True):
        if allowed(views):
            terms.append(prior + sum(logsumexp(rows + COLUMNS[views == v].sum(axis=0)) for v in set(views)))
    return logsumexp(terms) + JACOBIAN


def log_labels(labels, concentration, discount):
    """The probability that items fall on these very sticks, the largest block on the first."""
    counts = sorted(np.bincount(labels), reverse=True)
    return sum(
        betaln(1 - discount + count, concentration + k * discount + sum(counts[k:]))
        - betaln(1 - discount, concentration + k * discount)
        for k, count in enumerate(counts, 1)
    )


def random_field(model, table, seed):
    sampler, rng = model.bind(table, "search"), np.random.default_rng(seed)
    target, law = Target.build(sampler.problem, 5, 5), np.array([0.4, 0.35])
    views = tuple(target.view(rng.dirichlet(np.full(k, 0.5), len(table)).T, law) for k in (2, 3, 4))
    membership = rng.dirichlet(np.ones(3), sampler.grouping.count)
    return sampler, Field(target, membership, views, first_hypers(sampler.table.primitives, rng), law)


@each_law
@pytest.mark.parametrize(
    ("options", "allowed"),
    [
        ({}, lambda views: True),
        ({"views": 1}, lambda views: not views.any()),
        ({"apart": [["real", "count"]]}, lambda views: views[0] != views[2]),
    ],
    ids=["free", "one view", "apart"],
)
def test_the_bound_is_at_most_the_evidence(law, options, allowed):
    fit = pb.fit(TABLE, model_of(law, **options), method="variational", restarts=2, draws=20, seed=0)
    assert fit.bounds.max().max() <= log_evidence(law, allowed)
    assert all(allowed(views) for views in fit.draws.views[0])


@each_law
def test_the_bound_is_at_least_that_of_the_best_single_clustering(law):
    """With the test above, this pins the constants from both sides."""
    fit = pb.fit(TABLE, model_of(law, views=1), method="variational", draws=1, seed=0)
    sticks = np.array([log_labels(labels, *law._parameters) for labels in oracle.partitions(6)])
    best = (sticks + COLUMNS.sum(axis=0)).max() + log_labels([0] * 4, *law._parameters) + JACOBIAN
    assert fit.bounds.max().max() >= best - 0.01


def test_a_certain_field_has_the_log_joint_as_its_bound():
    sampler, field = random_field(model_of(pb.PitmanYor(0.4, 0.35)), TABLE, 0)
    views, labels = np.array([0, 1, 0, 0]), np.array([[0, 0, 1, 1, 1, 2], [0, 1, 0, 1, 1, 1]])
    sure = tuple(field.target.view(certain(own), field.law) for own in labels)
    joint = COLUMNS[np.arange(4), oracle.positions(labels)[views]].sum()
    joint += sum(log_labels(own, 0.4, 0.35) for own in (views, *labels))
    bound = replace(field, membership=certain(views).T, views=sure).bound + sampler._log_constant
    assert bound == pytest.approx(joint, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_any_field_is_below_its_expected_log_joint_plus_entropy(seed):
    """That sum has the parameters integrated out inside the expectation, so lies between bound and evidence."""
    law = pb.PitmanYor(0.4, 0.35)
    sampler, field = random_field(model_of(law), TABLE, seed)
    total = entr(field.membership).sum()
    for view, held in zip(field.views, field.membership.T, strict=True):
        labels = np.array(list(itertools.product(range(len(view.chances)), repeat=6)))
        chances, places = view.chances[labels, np.arange(6)].prod(axis=1), oracle.positions(labels)
        by_partition = np.bincount(places, chances, COLUMNS.shape[1])
        total += by_partition @ (held @ COLUMNS + law_factor(law, 6).marginal) + entr(by_partition).sum()
    groupings = np.array(list(itertools.product(range(3), repeat=4)))
    chances = field.membership[np.arange(4), groupings].prod(axis=1)
    total += chances @ law_factor(law, 4).marginal[oracle.positions(groupings)]
    assert field.bound + sampler._log_constant <= total


def slopes(field):
    """After one view's chances have settled: the bound's slope along moves of each row between two clusters."""
    own = field.mixture(1)
    chances = own.settle(own.clustering(field.views[1].chances), 2000, 1e-13).chances
    found = []
    for row in range(chances.shape[1]):
        ends = []
        for step in (1e-4, -1e-4):
            moved = chances.copy()
            moved[chances[:, row].argmax(), row] *= np.exp(step)
            ends.append(field.with_chances(1, moved / moved.sum(axis=0)).bound)
        found.append((ends[0] - ends[1]) / 2e-4)
    return np.abs(found)


@pytest.mark.parametrize("dense_slots", [0, 10], ids=["sparse", "dense"])
def test_updates_of_rows_stop_where_the_bound_is_flat(dense_slots, monkeypatch):
    monkeypatch.setattr(likelihoods, "DENSE_SLOTS", dense_slots)
    assert slopes(random_field(model_of(pb.PitmanYor(0.4, 0.35)), TABLE, 0)[1]).max() < 1e-5


@pytest.mark.parametrize("broken", ["parameters", "sticks"])
def test_updates_with_plug_in_means_are_rejected(broken, monkeypatch):
    def steepest():
        return slopes(random_field(model_of(pb.PitmanYor(0.4, 0.35)), TABLE, 0)[1]).max()

    assert steepest() < 1e-5
    if broken == "parameters":
        for module in ("normal", "discrete"):
            monkeypatch.setattr(f"paintbox.families.primitives.{module}.digamma", np.log)
    else:
        monkeypatch.setattr(mixture, "expected_log_weights", lambda counts, *law: np.log(counts))
    assert steepest() > 1e-3


@pytest.mark.parametrize("shared", [False, True])
def test_no_single_update_lowers_the_bound(shared):
    """Coordinate steps are taken without a look at the bound, so nothing but their maths keeps it rising."""
    model = pb.CrossCat(
        rows=pb.PitmanYor(shared=shared),
        columns=pb.PitmanYor(pb.priors.LogNormal(0, 1), pb.priors.Uniform(0, 0.5)),
        types={"real": "real", "positive": "spike", "count": "count", "category": "category"},
        together=[["real", "count"]],
    )

    def move_rows(field):
        own = field.mixture(0)
        old = own.clustering(field.views[0].chances)
        return field.with_chances(0, own.reassigned(old.statistics, old.sizes).chances)

    def merge(field):
        own = field.mixture(-1)
        return field.with_chances(-1, own.merge(own.clustering(field.views[-1].chances)).chances)

    field, steps = random_field(model, TABLE, 1)[1], [merge, move_rows, updates.learn_hypers]
    gains = []
    for step in [*steps, updates.learn_laws, updates.move_columns] * 8:
        before, field = field.bound, step(field)
        gains.append(field.bound - before)
    assert min(gains) > -1e-9
    assert min(gains[:5]) > 1e-3


def test_draws_have_the_fields_chances():
    field = random_field(model_of(pb.PitmanYor(0.4, 0.35)), TABLE, 2)[1]
    states = list(draw_states(field, 3000, np.random.default_rng(0)))
    rows = sum(
        held * view.chances.T @ view.chances
        for held, view in zip(field.membership[0], field.views, strict=True)
    )
    for labels, expected in [
        (np.array([state.views for state in states]), field.membership @ field.membership.T),
        (np.array([state.labels[state.views[0]] for state in states]), rows),
    ]:
        errors = (labels[:, :, None] == labels[:, None]).mean(axis=0) - expected
        assert np.abs(np.triu(errors, 1)).max() < 4 * 0.5 / np.sqrt(len(states))
