"""Small programs that several test files share."""

import numpy as np

import paintbox as pb
from paintbox.priors import LogNormal, Normal

QUICK = {"chains": 2, "warmup": 10, "draws": 20, "seed": 0}
TWO_GROUPS = np.array([-6.2, -5.9, -6.1, -5.7, -6.4, -6.0, -5.8, 5.1, 4.8, 5.2, 4.9])


@pb.program
def mixture(m, y):
    z = m.partition("z", pb.DirichletProcess(0.5), items=len(y))
    mean = m.per_block("mean", z, Normal(0, 10))
    m.observe("y", Normal(mean, m.sample("noise", LogNormal(-1, 0.3))), y)


def same_draws(first, second):
    return all(np.array_equal(first.draws[name], second.draws[name]) for name in first.draws)
