"""The time that a draw takes, from the sizes of its features and groups and never from the clock."""

from typing import Any

import numpy as np

from paintbox.samplers.attributes.probabilities import groups_of
from paintbox.samplers.attributes.state import OFF, Schedule, State, Tuning
from paintbox.tables.networks.network import Network

# Fitted to timings of networks of 12 to 5,000 nodes: dense and sparse, directed or not, with pairs held out or not.
_NANOSECONDS = {
    "sweeps": 180_000.0,
    "nodes": 1_100.0,
    "labels": 30.0,
    "choices": 50.0,
    "terms": 0.8,
    "pooled": 17.0,
    "listed": 3.6,
    "weights": 100.0,
}


def nanoseconds(state: State, network: Network, neighbours: Any, schedule: Schedule) -> float:
    """`neighbours` is the sparse matrix of links, either way."""
    return sum(
        _NANOSECONDS[name] * count for name, count in _steps(state, network, neighbours, schedule).items()
    )


def _steps(state: State, network: Network, neighbours: Any, schedule: Schedule) -> dict[str, float]:
    """How often a sweep does each kind of thing, with the Python around it."""
    tuning, held, nodes, sides = Tuning(), state.labels != OFF, len(network.nodes), 1 + network.directed
    flags, _, examples = groups_of(state.labels, tuning.bulk_cost)
    wide, groups = flags > 0, len(examples)
    members, blocks = held.sum(axis=1).astype(float), state.labels.max(axis=1) + 1.0
    share = members / nodes
    near = np.count_nonzero(held | (neighbours @ held.T.astype(np.float32)).T.astype(bool), axis=1)
    visits = near + (nodes - near) * np.minimum(tuning.far_features * share, 1.0)
    degree, hidden = neighbours.nnz / nodes, 2 * len(network.unobserved) / (sides * nodes)
    choices = 1 + np.minimum(blocks + 1, tuning.far_subclusters + degree / 2)
    sharing = float(share[~wide] @ members[~wide])  # the nodes that one meets in its narrow features
    singles = nodes * -np.expm1(-sharing / nodes)
    terms = np.where(wide, share * singles + tuning.bulk_cost * held[:, examples].sum(axis=1), members)
    row = sharing + hidden + groups * share[wide].sum()
    # A feature's pairs are pooled for its weights, and twice over for each split that falls to it.
    splits = schedule.splits * share**2 / max(share @ share, 1.0)
    everything = nodes * (sharing + singles) + groups**2
    pools = np.where(wide, nodes * share * (sharing + share * singles) + groups**2, 2 * members**2)
    passes = 1 + np.count_nonzero(share > 0.5) + share @ (1 + 2 * splits)
    listed = degree * visits.sum() + hidden * visits[wide].sum() + (degree + hidden) * nodes * passes
    return {
        "sweeps": 1.0,
        "nodes": nodes + splits @ members,
        "labels": nodes * len(held),
        "choices": sides * (visits @ choices + 2 * splits @ (members * blocks**0.5)),
        "terms": sides * (visits @ ((terms + blocks) * (choices + 2)) + row * (nodes + splits @ members)),
        "pooled": sides * ((2 + np.count_nonzero(share > 0.5)) * everything + pools @ (1 + 2 * splits)),
        "listed": sides * listed,
        "weights": sides * blocks @ blocks,
    }
