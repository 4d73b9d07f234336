"""Link probabilities, of one draw and of the posterior, and the pairs that are chosen by them."""

from collections.abc import Sequence

import numpy as np

from paintbox.inference.findings import error_of_mean
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.probabilities import add_probabilities, groups_of, pair_log_odds
from paintbox.samplers.attributes.state import BIAS, State, Tuning
from paintbox.tables.networks.network import Network, among, distinct

_CELLS = 2**22  # of the matrix of probabilities, at a time
_SCREENED_CELLS, _FEWEST_SCREENED, _SHORTLIST = (
    10**9,
    40,
    10,
)  # over all draws; draws; pairs for each one wanted
_SAMPLED_PAIRS = 20_000
_WATCHED_PAIRS, _WATCHED_DRAWS, _DISPUTED_PAIRS = 5_000, 100, 8


def probabilities(draw: State) -> Floats:
    """Nodes x nodes."""
    return mean_probabilities([draw], 0, draw.labels.shape[1])


def mean_probabilities(draws: Sequence[State], first: int, end: int) -> Floats:
    """Some rows of the matrix."""
    total = np.zeros((end - first, draws[0].labels.shape[1]))
    for draw in draws:
        groups = groups_of(draw.labels, Tuning().bulk_cost)
        add_probabilities(draw.labels, draw.weights, draw.link[BIAS], *groups, first, total)
    total /= len(draws)
    return total


def log_odds(draw: State, pairs: Ints) -> Floats:
    """Of pairs that are numbered as in a `Network`."""
    return pair_log_odds(draw.labels, draw.weights, draw.link[BIAS], *np.divmod(pairs, draw.labels.shape[1]))


def pair_probabilities(draw: State, pairs: Ints) -> Floats:
    return np.asarray(1 / (1 + np.exp(np.minimum(-log_odds(draw, pairs), 700.0))))


def pairs_among(members: Ints, network: Network, most: int) -> Ints:
    """All the pairs among nodes that are in order; or, if they are more than `most`, a fixed random sample."""
    count = len(members)
    if count * (count - 1) <= most * (1 if network.directed else 2):
        sources, targets = np.divmod(np.arange(count * count), count)
    else:
        sources, targets = np.random.default_rng(0).integers(count, size=(2, most))
    if not network.directed:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    return distinct((members[sources] * len(network.nodes) + members[targets])[sources != targets])


def sample_pairs(network: Network, most: int = _SAMPLED_PAIRS) -> tuple[Ints, Floats]:
    """All pairs, or a fixed sample of at most so many, up to half of them links; and how many each stands for."""
    links = network.links
    if network.pair_count > most:
        links = links[evenly_spaced(len(links), most // 2)] if len(links) else links
        most -= len(links)
    others = pairs_among(np.arange(len(network.nodes)), network, most)
    others = others[~among(others, network.links)]
    counts = np.array([len(links), len(others)])
    shares = np.array([len(network.links), network.pair_count - len(network.links)]) / np.maximum(counts, 1)
    return np.append(links, others), np.repeat(shares, counts)


def likeliest(draws: Sequence[State], network: Network, count: int) -> tuple[Ints, Floats]:
    """The likeliest of the unobserved pairs, or else of those with no link, and their probabilities."""
    affordable = max(_SCREENED_CELLS // len(network.nodes) ** 2, _FEWEST_SCREENED)
    if len(draws) <= affordable:
        return _screen(draws, network, count)
    some = [draws[at] for at in evenly_spaced(len(draws), affordable)]
    pairs = np.sort(_screen(some, network, _SHORTLIST * count)[0])
    chances = sum((pair_probabilities(draw, pairs) for draw in draws), np.zeros(len(pairs))) / len(draws)
    best = np.argsort(-chances, kind="stable")[:count]
    return pairs[best], chances[best]


def _screen(draws: Sequence[State], network: Network, count: int) -> tuple[Ints, Floats]:
    """Look at every pair, a few rows at a time."""
    nodes, pairs, chances = len(network.nodes), np.zeros(0, np.int64), np.zeros(0)
    listed = network.unobserved if len(network.unobserved) else network.links
    for first in range(0, nodes, rows := max(1, _CELLS // nodes)):
        end = min(first + rows, nodes)
        mean = mean_probabilities(draws, first, end).ravel()
        places = listed[slice(*np.searchsorted(listed, [first * nodes, end * nodes]))] - first * nodes
        if listed is network.links:
            compare = np.not_equal if network.directed else np.less
            absent = compare(np.arange(first, end)[:, None], np.arange(nodes)).ravel()
            absent[places] = False
            places = np.flatnonzero(absent)
        pairs, chances = np.append(pairs, places + first * nodes), np.append(chances, mean[places])
        if len(pairs) > count:
            high = chances >= np.partition(chances, -count)[-count]
            pairs, chances = pairs[high], chances[high]
        best = np.argsort(-chances, kind="stable")[:count]
        pairs, chances = pairs[best], chances[best]
    return pairs, chances


def link_traces(kept: Sequence[Sequence[State]], network: Network) -> tuple[Ints, Floats]:
    """A fixed sample of pairs, and their probabilities in evenly spaced draws: (chain, draw, pair)."""
    pairs = sample_pairs(network, _WATCHED_PAIRS)[0]
    chosen = evenly_spaced(min(len(chain) for chain in kept), _WATCHED_DRAWS)
    return pairs, np.array([[pair_probabilities(chain[at], pairs) for at in chosen] for chain in kept])


def link_error(kept: Sequence[Sequence[State]], network: Network) -> float:
    """The probabilities' Monte Carlo error, over the spread of the links themselves: both root mean squares.

    Its square is the share that it adds to their expected Brier score, whatever the network's density.
    """
    chains, counts = link_traces(kept, network)[1].mean(axis=1), sample_pairs(network, _WATCHED_PAIRS)[1]
    pooled = chains.mean(axis=0)
    return float(np.sqrt(counts @ error_of_mean(chains) ** 2 / max(counts @ (pooled * (1 - pooled)), 1e-300)))


def disputed_links(kept: list[list[State]], network: Network) -> dict[str, Floats]:
    """Traces of a link's probability, for the sampled pairs on which the chains differ most."""
    if not (kept and all(kept)):
        return {}
    pairs, traces = link_traces(kept, network)
    worst = np.argsort(-np.ptp(traces.mean(axis=1), axis=0), kind="stable")[:_DISPUTED_PAIRS]
    sources, targets = (network.nodes[ends].tolist() for ends in network.ends(pairs[worst]))
    return {f"link: {i!r}, {j!r}": traces[:, :, at] for i, j, at in zip(sources, targets, worst, strict=True)}
