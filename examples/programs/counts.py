"""A multiplicative Poisson model: a count's rate is its row's activity times its column's popularity."""

import numpy as np
from scipy import stats

import paintbox as pb


@pb.program
def visits(m, counts):
    people = m.partition("people", pb.DirichletProcess(1.0), items=counts.shape[0])
    places = m.partition("places", pb.DirichletProcess(1.0), items=counts.shape[1])
    activity = m.per_block("activity", people, pb.priors.LogNormal(0, 1))
    popularity = m.per_block("popularity", places, pb.priors.LogNormal(0, 1))
    m.observe("counts", stats.poisson(np.outer(activity, popularity)), counts)


def planted(seed=0):
    """Sixty people of three kinds, and thirty places of two; and the true blocks of each."""
    rng = np.random.default_rng(seed)
    people, places = rng.integers(3, size=60), rng.integers(2, size=30)
    rates = np.outer(np.array([0.4, 1.5, 4.0])[people], np.array([0.7, 2.5])[places])
    return {"counts": rng.poisson(rates)}, (people, places)


if __name__ == "__main__":
    print(pb.fit(planted()[0], visits, seed=0).summary())
