"""The latent attribute model of networks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from paintbox.core.checks import check_law, check_parameters, check_types
from paintbox.core.model import Model
from paintbox.inference.memory import Footprint
from paintbox.inference.run import Chain, Run
from paintbox.models.attributes.links import probabilities
from paintbox.models.attributes.result import LatentAttributesFit
from paintbox.models.attributes.sampler import AttributeSampler
from paintbox.models.attributes.saving import check_state, saved_network
from paintbox.options import Seed, check_count, generator
from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.partitions.laws.pitman_yor import DirichletProcess
from paintbox.priors import LogNormal, Normal, Parameter, Prior, check_parameter, draw
from paintbox.samplers.attributes.state import LARGEST_BIAS, LARGEST_SCALE, OFF, State
from paintbox.samplers.partitions.laws import TABULATED
from paintbox.storage.archive import require
from paintbox.tables.networks import Network, read_network

_BIAS, _SCALE = Normal(-1, 4), LogNormal(0, 1)
_TRIES = 1_000


@dataclass(frozen=True, eq=False)
class SimulatedNetwork:
    """An `adjacency` matrix, with the `feature_partition` and each `link_probability` that made it."""

    adjacency: pd.DataFrame
    feature_partition: FeaturePartition
    link_probability: pd.DataFrame


def draw_network(state: State, directed: bool, rng: np.random.Generator) -> SimulatedNetwork:
    chance = probabilities(state)
    links = rng.random(chance.shape) < chance
    links = links if directed else np.triu(links) | np.triu(links).T
    return SimulatedNetwork(
        pd.DataFrame(links.astype(float)), FeaturePartition(state.labels.T, off=OFF), pd.DataFrame(chance)
    )


def _draw_within(parameter: Parameter, limit: float, rng: np.random.Generator) -> float:
    for _ in range(_TRIES):
        if abs(value := draw(parameter, rng)) <= limit:
            return value
    raise ValueError(f"{parameter} has almost no mass within {limit:g} of zero. Choose a narrower prior.")


@dataclass(frozen=True, kw_only=True)
class LatentAttributes(Model[LatentAttributesFit]):
    """A network's nodes have latent features, and each feature splits its nodes into subclusters.

    With c_im the subcluster of node i in feature m, the log odds of a link from i to j are
    ``bias + sum_m w_m[c_im, c_jm]``, over the features that both have (after Palla, Knowles and Ghahramani
    2012). Each weight is normal with mean 0 and standard deviation `scale`. There are no self-links.

    `paintbox.fit` takes the network as a square matrix (dense or sparse, NaN where a pair is unobserved), an
    edge list (a DataFrame, an array or a file), or a NetworkX graph.

    Parameters
    ----------
    features : IndianBuffet or 1
        The law of which nodes have which features. With 1, all nodes have one feature: a block model. By
        default it is the one-parameter buffet, with its mass learned.
    subclusters : law
        The law of each feature's partition of its nodes.
    directed : bool, optional
        By default a matrix is directed unless it is symmetric, a graph says which it is, and an edge list is
        undirected.
    bias, scale : float or Prior
        The log odds of a link between nodes that share no feature, and the weights' standard deviation. They
        are at most 50 and 20 in size, where their priors are cut off.

    Examples
    --------
    >>> import paintbox as pb
    >>> edges = [(a, b) for group in ("abcdef", "uvwxyz") for a in group for b in group if a < b]
    >>> fit = pb.fit(edges[1:], pb.LatentAttributes(), chains=2, draws=100, seed=0)
    >>> fit.missing_links(1)[["source", "target"]].values.tolist()
    [['a', 'b']]
    """

    features: IndianBuffet | int = field(
        default_factory=lambda: IndianBuffet(concentration=1.0, discount=0.0)
    )
    subclusters: GibbsLaw = field(default_factory=lambda: DirichletProcess(shared=True))
    directed: bool | None = None
    bias: Parameter = _BIAS
    scale: Parameter = _SCALE

    def __post_init__(self) -> None:
        if not (
            isinstance(self.features, IndianBuffet) or (type(self.features) is int and self.features == 1)
        ):
            raise TypeError(
                f"features must be a pb.IndianBuffet(), or 1 for a block model; not {self.features!r}."
            )
        if not isinstance(self.subclusters, GibbsLaw) or self.subclusters._kind == TABULATED:
            raise TypeError(
                "subclusters must be a pb.DirichletProcess, PitmanYor, FiniteDirichlet or Gnedin; "
                f"not {self.subclusters!r}."
            )
        if not (self.directed is None or isinstance(self.directed, bool)):
            raise TypeError(f"directed must be True, False or None, not {self.directed!r}.")
        for name, least, limit in (("bias", -float("inf"), LARGEST_BIAS), ("scale", 0.0, LARGEST_SCALE)):
            value = check_parameter(name, getattr(self, name), least)
            low, high = value.support if isinstance(value, Prior) else (value, value)
            if low >= limit or high <= -limit:
                raise ValueError(f"{name} is in log odds, and must be below {limit:g} in size; not {value}.")
            object.__setattr__(self, name, value)

    def simulate(self, nodes: int, *, seed: Seed = None) -> SimulatedNetwork:
        """Draw a network from the prior: its `adjacency`, `feature_partition` and `link_probability`.

        It is undirected unless the model has ``directed=True``.

        >>> LatentAttributes().simulate(30, seed=0).adjacency.shape
        (30, 30)
        """
        nodes, rng = check_count("nodes", nodes, minimum=2), generator(seed)
        return draw_network(self._draw_state(nodes, rng), bool(self.directed), rng)

    def _draw_state(self, nodes: int, rng: np.random.Generator) -> State:
        """Features, weights, bias and scale. The laws' parameters are not recorded."""
        held = np.ones((1, nodes), bool) if self._buffet is None else self._buffet._sample(nodes, 1, rng)[0].T
        link = np.array(
            [_draw_within(self.bias, LARGEST_BIAS, rng), _draw_within(self.scale, LARGEST_SCALE, rng)]
        )
        labels, weights = np.full(held.shape, OFF, np.int16), [np.zeros(0)]
        common = self.subclusters._fixed(rng) if self.subclusters.shared else self.subclusters
        for row, members in zip(labels, held, strict=True):
            row[members] = common.sample(int(members.sum()), seed=rng)
            matrix = rng.normal(0, link[1], (row.max() + 1,) * 2)
            weights.append((matrix if self.directed else np.triu(matrix) + np.triu(matrix, 1).T).ravel())
        return State(labels, np.concatenate(weights), np.zeros((0, 2)), np.zeros(3), link)

    @property
    def _buffet(self) -> IndianBuffet | None:
        return self.features if isinstance(self.features, IndianBuffet) else None

    def _sampler(self, network: Network) -> AttributeSampler:
        return AttributeSampler(network, self._buffet, self.subclusters, self.bias, self.scale)

    def bind(self, data: object, start: str) -> AttributeSampler:
        return self._sampler(read_network(data, self.directed))

    def _footprint(self, sampler: AttributeSampler) -> Footprint:
        network, nodes = sampler.network, len(sampler.items)
        draw = 2.0 * nodes * (1 if self._buffet is None else nodes**0.5) + 2_000
        # A sweep holds four numbers for each pair that shares a narrow feature, of which it starts with few.
        pairs = min(network.pair_count, 10 * (nodes**1.5 + len(network.links)))
        lists = 40.0 * (len(network.links) + len(network.unobserved))
        return Footprint(lists, 0.0, 32.0 * pairs + 6 * draw, draw, draw, len(sampler.trace_names))

    def result(self, sampler: AttributeSampler, run: Run[State]) -> LatentAttributesFit:
        return LatentAttributesFit(self, sampler, run)

    def restore(self, parts: Mapping[str, Any], chains: Sequence[Chain[State]]) -> AttributeSampler:
        sampler = self._sampler(saved_network(parts["network"]))
        check_types(chains, State, State, "LatentAttributes")
        states = [state for chain in chains for state in (chain.state, *chain.kept)]
        for state in states:
            check_state(state, len(sampler.items), always_on=sampler.buffet is None)
        link = np.array([state.link for state in states])
        require((np.abs(link) <= (LARGEST_BIAS, LARGEST_SCALE)).all(), "its bias or scale is out of range")
        check_parameters("its bias or scale", (sampler.bias, sampler.scale), link)
        check_law(sampler.law, np.concatenate([state.law_parameters for state in states]))
        if buffet := sampler.buffet:
            values = np.array([state.buffet for state in states])
            check_parameters(
                "a buffet's parameter", (buffet.mass, buffet.concentration, buffet.discount), values
            )
        return sampler
