"""Chains under same=, different= and labels=, against the enumerated posterior of the partitions that obey them."""

import itertools

import numpy as np
import pytest

import paintbox as pb
from paintbox.extend import Budget
from paintbox.samplers.crosscat.sweep import Schedule

from . import oracle
from .cases import TABLE, TYPES, compare, each_law, posterior_of, run_from
from .harness import assert_twins

# With no normal column there are no factors, and Multiview is the CrossCat that the oracle knows.
DISCRETE = {name: TYPES[name] for name in ("count", "category")}
PARTITIONS = oracle.partitions(len(TABLE))
LAW = pb.PitmanYor(0.4, 0.35)


def posterior(law, weights):
    exact = posterior_of(pb.CrossCat(rows=law, types=DISCRETE), allowed=lambda views: not views.any())
    exact.joint = exact.joint * weights / (exact.clusterings[0] @ weights)
    exact.clusterings = exact.joint.sum(axis=0)
    return exact


def obeying(same=(), different=()):
    pairs = [(pair, True) for group in same for pair in itertools.combinations(group, 2)]
    pairs += [(pair, False) for group in different for pair in itertools.combinations(group, 2)]
    return np.all([(PARTITIONS[:, a] == PARTITIONS[:, b]) == wanted for (a, b), wanted in pairs], axis=0)


def chain(law, schedule=None, **known):
    sampler = pb.Multiview(rows=law, types=DISCRETE, **known).bind(TABLE[list(DISCRETE)], "together")
    state = sampler.start(rng := np.random.default_rng(0), Budget())
    return run_from(sampler, sampler.problem, state, schedule or sampler.schedule, 10_000, 2, rng)


@each_law
def test_the_move_of_groups_alone(law):
    same = [[0, 2], [1, 5], [3, 4]]
    compare(chain(law, Schedule(groups=1.0), same=same), posterior(law, obeying(same))).assert_exact()


def test_the_move_of_groups_with_a_discount_that_is_slightly_wrong():
    same = [[0, 2], [1, 5], [3, 4]]

    def test(law=LAW):
        return compare(chain(law, Schedule(groups=1.0), same=same), posterior(LAW, obeying(same)))

    assert_twins(test, {"law": pb.PitmanYor(0.4, 0.45)})


@pytest.mark.parametrize("law", [LAW, pb.Gnedin(0.8)], ids=repr)
def test_every_move_under_both_demands(law):
    demands = {"same": [[0, 3], [1, 2]], "different": [[3, 4], [2, 5]]}

    def test(**changed):
        return compare(chain(law, **demands | changed), posterior(law, obeying(**demands)))

    assert_twins(test, {"same": [[0, 3]]})


def test_labels_are_those_of_clusters_that_each_draw_a_class_evenly():
    labels = {0: "a", 1: "a", 3: "b", 4: "b"}
    apart = obeying(different=list(itertools.product([0, 1], [3, 4])))
    classed = np.array([len(set(partition[list(labels)])) for partition in PARTITIONS])

    def test(**known):
        return compare(chain(LAW, **known or {"labels": labels}), posterior(LAW, apart * 0.5**classed))

    assert_twins(test, {"different": list(itertools.product([0, 1], [3, 4]))})
