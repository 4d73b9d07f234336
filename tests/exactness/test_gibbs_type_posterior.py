"""CrossCat under a law made from its weights, against the enumerated posterior."""

import functools

import numpy as np
from gibbs_weights import MIXED, two_concentrations

import paintbox as pb

from . import oracle
from .cases import TABLE, TYPES, column_factor, compare, model_of, run
from .harness import assert_twins


def mixed(sizes):
    return np.logaddexp(oracle.pitman_yor(sizes, -0.2, 0.4), oracle.pitman_yor(sizes, 3.0, 0.4)) - np.log(2)


def test_the_posterior_under_a_mixture_of_pitman_yor_laws():
    columns = [column_factor(name, family) for name, family in TYPES.items()]
    posterior = oracle.Posterior(columns, *(oracle.law_factor(mixed, [], items) for items in TABLE.shape))
    wrong = pb.GibbsType(discount=0.4, log_weight=functools.partial(two_concentrations, share=0.65))

    def test(**laws):
        return compare(run(model_of(MIXED, **laws), draws=10_000, stride=1), posterior)

    assert_twins(test, {"rows": wrong}, {"columns": wrong})
