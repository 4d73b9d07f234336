"""A factorial mixture of regressions: items share a level with some, and a slope with others."""

import numpy as np

import paintbox as pb


@pb.program
def lines(m, x, y):
    z = m.partition("z", pb.FactorialPaintbox(pb.DirichletProcess(1.0), features=2), items=len(x))
    level = m.per_block("level", z[0], pb.priors.Normal(0, 5))
    slope = m.per_block("slope", z[1], pb.priors.Normal(0, 5))
    noise = m.sample("noise", pb.priors.LogNormal(0, 1))
    m.observe("y", pb.priors.Normal(level[:, None] + slope[:, None] * x, noise), y)


def planted(items=200, seed=0):
    """Four measurements of each item, from three levels and two slopes; and the true blocks."""
    rng = np.random.default_rng(seed)
    z, x = rng.integers([3, 2], size=(items, 2)), rng.normal(size=(items, 4))
    level, slope = np.array([-4, 0, 4])[z[:, :1]], np.array([-2, 2])[z[:, 1:]]
    return {"x": x, "y": rng.normal(level + slope * x, 0.5)}, z


if __name__ == "__main__":
    print(pb.fit(planted()[0], lines, seed=0).summary())
