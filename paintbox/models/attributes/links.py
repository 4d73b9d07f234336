"""Link probabilities, of one draw and of the posterior, and what is chosen by them."""

from collections.abc import Sequence

import numpy as np

from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.probabilities import fill_probabilities
from paintbox.samplers.attributes.state import BIAS, State
from paintbox.tables.networks import Network

_CANDIDATES = 50  # for the point estimate
_WATCHED_NODES, _WATCHED_DRAWS, _WATCHED_PAIRS = 100, 100, 8


def probabilities(draw: State, out: Floats | None = None) -> Floats:
    """Nodes x nodes."""
    nodes = draw.labels.shape[1]
    out = np.empty((nodes, nodes)) if out is None else out
    fill_probabilities(draw.labels, draw.weights, draw.link[BIAS], out)
    return out


def mean_probabilities(draws: Sequence[State]) -> Floats:
    total = probabilities(draws[0])
    one = np.empty_like(total)
    for draw in draws[1:]:
        total += probabilities(draw, one)
    total /= len(draws)
    return total


def central_draw(draws: Sequence[State], mean: Floats) -> State:
    """Of some evenly spaced draws, the one whose probabilities are nearest the mean in squared distance."""
    candidates: list[State] = [draws[number] for number in evenly_spaced(len(draws), _CANDIDATES)]
    return min(candidates, key=lambda draw: float(np.square(probabilities(draw) - mean).sum()))


def weight_matrices(draw: State) -> list[Floats]:
    """Each feature's weights, subclusters x subclusters."""
    blocks = draw.labels.max(axis=1).astype(np.int64) + 1
    ends = np.cumsum(blocks**2)
    return [draw.weights[end - k * k : end].reshape(k, k) for k, end in zip(blocks, ends, strict=True)]


def disputed_links(kept: list[list[State]], network: Network) -> dict[str, Floats]:
    """Traces of a link's probability, for the pairs of sampled nodes on which the chains differ most."""
    length, count = min((len(chain) for chain in kept), default=0), len(network.nodes)
    if length == 0:
        return {}
    nodes = np.sort(np.random.default_rng(0).choice(count, min(count, _WATCHED_NODES), replace=False))
    sources, targets = np.nonzero(network.pairs[np.ix_(nodes, nodes)])
    chosen = evenly_spaced(length, _WATCHED_DRAWS)
    traces = np.array([[_among(chain[at], nodes)[sources, targets] for at in chosen] for chain in kept])
    worst = np.argsort(-np.ptp(traces.mean(axis=1), axis=0), kind="stable")[:_WATCHED_PAIRS]
    names = network.nodes[nodes].tolist()
    return {f"link: {names[sources[at]]!r}, {names[targets[at]]!r}": traces[:, :, at] for at in worst}


def _among(draw: State, nodes: Ints) -> Floats:
    """The probabilities among some nodes, whose last subclusters may be absent."""
    labels = np.ascontiguousarray(draw.labels[:, nodes])
    blocks = labels.max(axis=1) + 1
    weights = [matrix[:k, :k].ravel() for matrix, k in zip(weight_matrices(draw), blocks, strict=True)]
    return probabilities(draw._replace(labels=labels, weights=np.concatenate([np.zeros(0), *weights])))
