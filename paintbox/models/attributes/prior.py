"""Networks drawn from the model's prior."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from paintbox import priors
from paintbox.models.attributes.links import probabilities
from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.samplers.attributes.state import LARGEST_BIAS, LARGEST_SCALE, OFF, State

_TRIES = 1_000


@dataclass(frozen=True, eq=False)
class SimulatedNetwork:
    """An `adjacency` matrix, with the `feature_partition` and each `link_probability` that made it."""

    adjacency: pd.DataFrame
    feature_partition: FeaturePartition
    link_probability: pd.DataFrame


def draw_state(
    buffet: IndianBuffet | None,
    law: GibbsLaw,
    bias: priors.Parameter,
    scale: priors.Parameter,
    nodes: int,
    directed: bool,
    rng: np.random.Generator,
) -> State:
    """Features, weights, bias and scale. The laws' parameters are not recorded."""
    held = np.ones((1, nodes), bool) if buffet is None else buffet._sample(nodes, 1, rng)[0].T
    link = np.array([_draw_within(bias, LARGEST_BIAS, rng), _draw_within(scale, LARGEST_SCALE, rng)])
    labels, weights = np.full(held.shape, OFF, np.int16), [np.zeros(0)]
    common = law._fixed(rng) if law.shared else law
    for row, members in zip(labels, held, strict=True):
        row[members] = common.sample(int(members.sum()), seed=rng)
        matrix = rng.normal(0, link[1], (row.max() + 1,) * 2)
        weights.append((matrix if directed else np.triu(matrix) + np.triu(matrix, 1).T).ravel())
    return State(labels, np.concatenate(weights), np.zeros((0, 2)), np.zeros(3), link)


def draw_network(state: State, directed: bool, rng: np.random.Generator) -> SimulatedNetwork:
    chance = probabilities(state)
    links = rng.random(chance.shape) < chance
    links = links if directed else np.triu(links) | np.triu(links).T
    return SimulatedNetwork(
        pd.DataFrame(links.astype(float)), FeaturePartition(state.labels.T, off=OFF), pd.DataFrame(chance)
    )


def _draw_within(parameter: priors.Parameter, limit: float, rng: np.random.Generator) -> float:
    for _ in range(_TRIES):
        if abs(value := priors.draw(parameter, rng)) <= limit:
            return value
    raise ValueError(f"{parameter} has almost no mass within {limit:g} of zero. Choose a narrower prior.")
