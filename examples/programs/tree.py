"""A nested tree under a fragmentation chain: each species lies near the centre of its genus."""

import numpy as np

import paintbox as pb


@pb.program
def taxonomy(m, traits):
    items, width = traits.shape
    z = m.partition("z", pb.FragmentationChain(pb.DirichletProcess(1.0), features=2), items=items)
    genus = m.per_block("genus", z[0], pb.priors.Normal(0, 10), shape=width)
    species = m.per_block("species", z[1], pb.priors.Normal(genus, 1.5), shape=width)
    m.observe("traits", pb.priors.Normal(species, m.sample("noise", pb.priors.LogNormal(-1, 1))), traits)


def planted(items=150, seed=0):
    """Three genera of two species each, with three traits; and the true blocks."""
    rng = np.random.default_rng(seed)
    species = rng.integers(6, size=items)
    centres = rng.normal(0, 10, (3, 3)).repeat(2, axis=0) + rng.normal(0, 1.5, (6, 3))
    return {"traits": rng.normal(centres[species], 0.3)}, np.column_stack([species // 2, species])


if __name__ == "__main__":
    print(pb.fit(planted()[0], taxonomy, seed=0).summary())
