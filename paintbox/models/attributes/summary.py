"""A network's fit in words."""

import numpy as np
import pandas as pd

from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.sections import more
from paintbox.core.summaries.wording import counted, listed, name, percent
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.state import LINK, NO_LINK, OFF, UNOBSERVED
from paintbox.tables.networks import Network

_FEATURES, _SUBCLUSTERS, _NODES = 6, 5, 6
_KEY = (
    "The features are those of one central draw; other draws may explain the same links by others. A weight is"
    " added to the log odds of a link between two nodes that both have the feature."
)


def describe(network: Network) -> str:
    links = int(np.count_nonzero(network.pairs & (network.signs == LINK)))
    return f"{counted(len(network.nodes), 'node')}, {counted(links, 'directed link' if network.directed else 'link')}"


def findings(network: Network, labels: Ints, weights: list[Floats], missing: pd.DataFrame) -> list[Section]:
    """`labels` is nodes x features, the largest first."""
    unobserved = int(np.count_nonzero(network.pairs & (network.signs == UNOBSERVED)))
    overview = Section(
        f"{describe(network)}, {counted(unobserved, 'unobserved pair')}: {counted(len(weights), 'feature')}",
        (_KEY,) if weights else (),
    )
    features = [_feature(network, m, labels[:, m], matrix) for m, matrix in enumerate(weights[:_FEATURES])]
    features += more(len(weights), _FEATURES, "feature", ".clusters")
    joint = "to" if network.directed else "and"
    pairs = [
        f"{name(source)} {joint} {name(target)}: {percent(chance)}"
        for source, target, chance in zip(
            missing["source"], missing["target"], missing["probability"], strict=True
        )
    ]
    likeliest = [Section("Likeliest missing links", tuple(pairs))] if pairs else []
    return [overview, *features, *likeliest]


def _feature(network: Network, number: int, labels: Ints, weights: Floats) -> Section:
    lines = []
    for k in range(min(len(weights), _SUBCLUSTERS)):
        members = np.flatnonzero(labels == k)
        busiest = members[np.argsort(-(network.signs[members] == LINK).sum(axis=1), kind="stable")]
        names = listed([name(node) for node in network.nodes[busiest[:_NODES]]])
        inside = network.signs[np.ix_(members, members)]
        links, gaps = np.count_nonzero(inside == LINK), np.count_nonzero(inside == NO_LINK)
        density = f"; {percent(links / (links + gaps))} of its pairs linked" if links + gaps else ""
        row = ", ".join(f"{weight:+.1f}" for weight in weights[k, :_SUBCLUSTERS])
        rest = ", ..." if len(members) > _NODES else ""
        lines.append(f"{k}: {counted(len(members), 'node')} ({names}{rest}){density}; weights {row}")
    size = counted(int(np.count_nonzero(labels != OFF)), "node")
    hidden = len(weights) - _SUBCLUSTERS
    return Section(
        f"Feature {number}: {size} in {counted(len(weights), 'subcluster')}",
        tuple(lines),
        footer=f"and {counted(hidden, 'more subcluster')}" if hidden > 0 else "",
    )
