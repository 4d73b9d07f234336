"""Dependent features against brute force, and their two ends: independence and fragmentation."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import paintbox as pb

DP, PY, DUST = pb.DirichletProcess(1.5), pb.PitmanYor(0.5, 0.3), pb.Paintbox([])
WEIGHTS = [0.6, 0.4], [[0.7, 0.3, 0.0], [0.1, 0.2, 0.7]]
SHARING = pb.DependentPaintbox([DP, PY], colours=DP)
LAWS = [
    SHARING,
    pb.DependentPaintbox([PY, pb.Paintbox([0.5, 0.3])], colours=pb.Paintbox([0.6, 0.4])),
    pb.DependentPaintbox(PY, colours=[DP, None], features=3),
    pb.FragmentationChain([DP, PY]),
    pb.DependentPaintbox.from_weights(*WEIGHTS),
    pb.DependentPaintbox.from_weights(*WEIGHTS, [[1, 0], [0.5, 0.5], [0.2, 0.8]]),
]


def every(items, features):
    return list(pb.FeaturePartition.enumerate(items, features=features))


def seating(labels, concentration, discount):
    chance, seen = 1.0, Counter()
    for n, label in enumerate(labels):
        weight = seen[label] - discount if label in seen else concentration + discount * len(seen)
        chance *= weight / (concentration + n)
        seen[label] += 1
    return chance


def agreement(labels, partitions, chances):
    """The chi-square p-value, with rare outcomes pooled."""
    seen = Counter(row.tobytes() for row in labels)
    observed, expected = np.array([seen[f.labels.tobytes()] for f in partitions]), chances * len(labels)
    assert observed[expected > 0].sum() == len(labels)
    common = expected > 10
    observed, expected = (np.append(x[common], x[~common].sum()) for x in (observed, expected))
    return stats.chisquare(observed[expected > 0], expected[expected > 0]).pvalue


@pytest.mark.parametrize("law", LAWS, ids=range(len(LAWS)))
def test_probabilities_sum_to_one_add_up_and_match_samples(law):
    items = 6 - law.features
    partitions = every(items, law.features)
    chances = np.exp(law.logpmf([f.labels for f in partitions]))
    assert chances.sum() == pytest.approx(1)
    totals = Counter()
    for partition, chance in zip(partitions, chances, strict=True):
        totals[partition.restrict(items=range(items - 1))] += chance
    assert [math.exp(law.logpmf(f)) for f in totals] == pytest.approx(list(totals.values()))
    assert agreement(law.sample(items, size=30_000, seed=0), partitions, chances) > 1e-3


def test_the_sample_check_rejects_another_law():
    partitions = every(4, 2)
    chances = np.exp([SHARING.logpmf(f) for f in partitions])
    independent = pb.DependentPaintbox([DP, DUST], colours=DP)
    assert agreement(independent.sample(4, size=30_000, seed=0), partitions, chances) < 1e-6


def test_shared_colours_sum_over_every_way_to_break_the_blocks():
    parents, totals = [0, 0, 1, 0, 1], Counter()
    for pieces in (f.labels[:, 0].tolist() for f in every(5, 1)):
        if len(set(zip(parents, pieces, strict=True))) > len(set(pieces)):
            continue
        inside = [[p for p, owner in zip(pieces, parents, strict=True) if owner == b] for b in (0, 1)]
        chance = seating(parents, 1.5, 0) * math.prod(seating(block, 0.5, 0.3) for block in inside)
        for colours in (f.labels[:, 0] for f in every(max(pieces) + 1, 1)):
            partition = pb.FeaturePartition(np.column_stack([parents, colours[pieces]]))
            totals[partition] += chance * seating(colours.tolist(), 1.5, 0)
    assert len(totals) == 52
    assert [math.exp(SHARING.logpmf(f)) for f in totals] == pytest.approx(list(totals.values()))


def test_given_weights_sum_over_every_colouring():
    (first, later), totals = WEIGHTS, Counter()
    for rows in itertools.product(itertools.product(range(2), range(3)), repeat=3):
        totals[pb.FeaturePartition(rows)] += math.prod(first[a] * later[a][b] for a, b in rows)
    assert [math.exp(LAWS[4].logpmf(f)) for f in totals] == pytest.approx(list(totals.values()))


@pytest.mark.parametrize(
    ("general", "special"),
    [
        (pb.DependentPaintbox([DP, DUST], colours=PY), pb.FactorialPaintbox([DP, PY])),
        (pb.DependentPaintbox([DP, PY], colours=DUST), pb.FragmentationChain([DP, PY])),
        (
            pb.DependentPaintbox.from_weights([0.6, 0.4], [[0.3, 0.7], [0.3, 0.7]]),
            pb.FactorialPaintbox([pb.Paintbox([0.6, 0.4]), pb.Paintbox([0.7, 0.3])]),
        ),
    ],
    ids=["dust-paintboxes", "dust-colours", "identical-paintboxes"],
)
def test_special_cases(general, special):
    partitions = every(4, 2)
    assert [general.logpmf(f) for f in partitions] == pytest.approx([special.logpmf(f) for f in partitions])


def test_fragmenting_a_pitman_yor_partition_gives_another():
    """Splitting PY(t, a d) by PY(-a d, d) gives PY(t, d): here t = 1, d = 0.6 and a = 0.5."""
    chain, totals = pb.FragmentationChain([pb.PitmanYor(1.0, 0.3), pb.PitmanYor(-0.3, 0.6)]), Counter()
    for partition in every(4, 2):
        totals[tuple(partition.labels[:, 1].tolist())] += math.exp(chain.logpmf(partition))
    assert list(totals.values()) == pytest.approx([seating(labels, 1.0, 0.6) for labels in totals])


def test_one_feature_is_kingmans_paintbox():
    box = pb.Paintbox([0.5, 0.3])
    for law in (pb.FactorialPaintbox([box]), pb.FragmentationChain([box])):
        assert [law.logpmf(f) for f in every(4, 1)] == pytest.approx(
            [box.logpmf(f.labels[:, 0]) for f in every(4, 1)]
        )


@given(st.sampled_from(LAWS), st.permutations(range(6)), st.integers(0, 1000))
def test_items_are_exchangeable(law, order, seed):
    drawn = law.sample(6, seed=seed)
    assert drawn == law.sample(6, seed=seed)
    assert math.isfinite(law.logpmf(drawn))
    assert law.logpmf(drawn.permute(items=order)) == pytest.approx(law.logpmf(drawn))


@pytest.mark.parametrize("law", LAWS[3:5], ids=["fragmentation", "weights"])
def test_many_items_score_finitely(law):
    assert math.isfinite(law.logpmf(law.sample(20_000, seed=0)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pb.FragmentationChain(DP), "say how many"),
        (lambda: pb.FragmentationChain([DP], features=2), "features is 2, but laws lists 1"),
        (lambda: pb.FragmentationChain([DP, 0.5]), "Feature 1 needs a law"),
        (lambda: pb.DependentPaintbox([DP, DP], colours=0.5), "colours must hold laws"),
        (lambda: pb.FragmentationChain([pb.DirichletProcess(shared=True)]), "shared=True"),
        (lambda: pb.DependentPaintbox([DP, DP], colours=[DP, DP]), "colours must be one law"),
        (lambda: pb.DependentPaintbox.from_weights([0.5, 0.6]), "row 0 of feature 0"),
        (lambda: pb.DependentPaintbox.from_weights([0.5, 0.5], [[1.0]]), "Feature 1 needs 2 row"),
        (lambda: pb.FragmentationChain([pb.DirichletProcess()]).logpmf([[0], [0]]), "prior|number"),
        (lambda: SHARING.logpmf([[0], [0]]), r"shape \(items, 2\)"),
        (lambda: SHARING.logpmf(np.zeros((200, 2))), "Score fewer items"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
