"""log V(n, k) of known laws, as a user would write them for `pb.GibbsType`."""

import functools
from math import inf, lgamma, log

import numpy as np

import paintbox as pb


def pitman_yor(n, k, *, t, d):
    return (k - 1) * log(d) + lgamma(t / d + k) - lgamma(t / d + 1) + lgamma(t + 1) - lgamma(t + n)


def three_blocks(n, k):
    """`FiniteDirichlet(3, 0.7)`, whose discount is -0.7."""
    return k * log(0.7) + lgamma(4) - lgamma(4 - k) + lgamma(2.1) - lgamma(2.1 + n) if k <= 3 else -inf


def two_concentrations(n, k, share=0.5):
    """A mixture of Pitman-Yor laws with a discount of 0.4, which no built-in law is."""
    low, high = pitman_yor(n, k, t=-0.2, d=0.4), pitman_yor(n, k, t=3.0, d=0.4)
    return np.logaddexp(log(share) + low, log(1 - share) + high)


def as_gibbs_type(t, d):
    return pb.GibbsType(discount=d, log_weight=functools.partial(pitman_yor, t=t, d=d))


MIXED = pb.GibbsType(discount=0.4, log_weight=two_concentrations)
THREE_BLOCKS = pb.GibbsType(discount=-0.7, log_weight=three_blocks)
