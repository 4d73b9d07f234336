"""A block model of a network, through `m.factor`, with the chance of a link between each two blocks integrated out."""

import numpy as np
from scipy.special import betaln

import paintbox as pb


@pb.program
def communities(m, links):
    z = m.partition("z", pb.DirichletProcess(1.0), items=len(links))
    member = np.eye(z.labels.max() + 1)[z[0].labels]
    sizes = member.sum(axis=0)
    once = 1 - np.eye(len(sizes)) / 2  # a pair within a block is counted twice
    pairs, linked = once * (np.outer(sizes, sizes) - np.diag(sizes)), once * (member.T @ links @ member)
    m.factor("links", np.triu(betaln(1 + linked, 1 + pairs - linked)).sum())


def planted(nodes=45, seed=0):
    """Three communities, linked far more within than between; and each node's."""
    rng = np.random.default_rng(seed)
    block = rng.integers(3, size=nodes)
    links = np.triu(rng.random((nodes, nodes)) < np.where(block[:, None] == block, 0.7, 0.08), 1)
    return {"links": 1.0 * (links | links.T)}, block


if __name__ == "__main__":
    print(pb.fit(planted()[0], communities, seed=0).summary())
