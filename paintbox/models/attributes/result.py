"""A fitted latent attribute model."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from paintbox.core.fit import Fit
from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.sections import more
from paintbox.core.summaries.wording import counted, listed, name, percent
from paintbox.inference.arviz import Group
from paintbox.inference.run import Run
from paintbox.models.attributes import estimate, export, links
from paintbox.models.attributes.sampler import AttributeSampler
from paintbox.options import check_count
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.state import OFF, State
from paintbox.tables.networks.network import LINK, UNOBSERVED, Network

_FEATURES, _SUBCLUSTERS, _NODES = 6, 5, 6
_RANKED = 1_000  # missing links that are remembered
_KEY = (
    "The features are those of one central draw; other draws may explain the same links by others. A weight is"
    " added to the log odds of a link between two nodes that both have the feature."
)


class LatentAttributesFit(Fit[State]):
    """A network's link probabilities, its nodes' features, and the posterior behind them.

    Made by `paintbox.fit`. Link probabilities average over all draws. `clusters` is the one draw whose own
    probabilities are nearest to that average, without the features whose weights are nil.

    Examples
    --------
    >>> import paintbox as pb
    >>> model = pb.LatentAttributes()
    >>> fit = pb.fit(model.simulate(20, seed=0).adjacency, model, chains=2, draws=20, seed=0)
    >>> fit.link_probability().shape, len(fit.clusters)
    ((20, 20), 20)
    """

    def __init__(self, model: object, sampler: AttributeSampler, run: Run[State]) -> None:
        super().__init__(model, sampler, run)
        self._network, self._always_on = sampler.network, sampler.buffet is None

    @property
    def directed(self) -> bool:
        """Whether the network was taken as directed."""
        return self._network.directed

    @property
    def adjacency(self) -> pd.DataFrame:
        """The network as it was read, nodes x nodes: 1, 0, and NaN on the diagonal and where unobserved."""
        signs = self._network.signs()
        return self._by_pair(np.where(signs == UNOBSERVED, np.nan, signs == LINK))

    @property
    def clusters(self) -> pd.DataFrame:
        """Each node's subcluster in each feature, or -1 if it lacks the feature. Both go by decreasing size."""
        labels = self._estimate[0]
        features = pd.RangeIndex(labels.shape[1], name="feature")
        return pd.DataFrame(labels, self._network.nodes.copy(), features, copy=True)

    def feature_partition(self) -> FeaturePartition:
        """The point estimate `clusters`, with the nodes that lack a feature as its off block."""
        return FeaturePartition(self._estimate[0], off=OFF)

    def link_probability(self) -> pd.DataFrame:
        """The posterior probability of a link from each row's node to each column's; zero on the diagonal.

        It is the mean over draws of ``expit(bias + sum_m w_m[c_im, c_jm])``. For a pair that was observed, that
        is the probability of a link if the pair were drawn again.
        """
        return self._by_pair(self._probabilities)

    def missing_links(self, n: int = 10) -> pd.DataFrame:
        """The `n` likeliest links that the network lacks: `source`, `target` and `probability`.

        They are chosen among the unobserved pairs; or, if every pair was observed, among those with no link.
        On a large network, some of the draws first pick a shortlist ten times as long.
        """
        network, n = self._network, check_count("n", n)
        pairs, chances = self._likeliest if n <= _RANKED else links.likeliest(self.kept(), network, n)
        source, target = (network.nodes[ends] for ends in network.ends(pairs[:n]))
        return pd.DataFrame({"source": source, "target": target, "probability": chances[:n].copy()})

    def findings(self) -> list[Section]:
        """The sections of `summary` that follow its verdict: an overview, the features, and missing links."""
        network, (labels, weights), missing = self._network, self._estimate, self.missing_links(5)
        unobserved = len(network.unobserved)
        overview = Section(
            f"{_describe(network)}, {counted(unobserved, 'unobserved pair')}: {counted(len(weights), 'feature')}",
            (_KEY,) if weights else (),
        )
        features = [
            _feature(network, m, labels[:, m], matrix) for m, matrix in enumerate(weights[:_FEATURES])
        ]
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

    @property
    def _headline(self) -> str:
        return f"{_describe(self._network)}; {counted(len(self._estimate[1]), 'feature')}"

    def _by_pair(self, values: Floats) -> pd.DataFrame:
        nodes = self._network.nodes
        return pd.DataFrame(values, nodes.copy(), nodes.copy(), copy=True)

    @cached_property
    def _probabilities(self) -> Floats:
        return links.mean_probabilities(self.kept(), 0, len(self._network.nodes))

    @cached_property
    def _likeliest(self) -> tuple[Ints, Floats]:
        return links.likeliest(self.kept(), self._network, _RANKED)

    @cached_property
    def _estimate(self) -> tuple[Ints, list[Floats]]:
        """Labels, nodes x features, and each feature's weights."""
        return estimate.features(self.kept(), self._network, always_on=self._always_on)

    def _groups(
        self, log_likelihood: bool, posterior_predictive: bool, rng: np.random.Generator
    ) -> Mapping[str, Group]:
        return export.groups(self._network, self._chains, log_likelihood, posterior_predictive, rng)


def _describe(network: Network) -> str:
    links = len(network.links)
    return f"{counted(len(network.nodes), 'node')}, {counted(links, 'directed link' if network.directed else 'link')}"


def _feature(network: Network, number: int, labels: Ints, weights: Floats) -> Section:
    lines, linked, unobserved = [], network.matrix(network.links), network.matrix(network.unobserved)
    for k in range(min(len(weights), _SUBCLUSTERS)):
        members = np.flatnonzero(labels == k)
        busiest = members[np.argsort(-linked[members].sum(axis=1), kind="stable")]
        names = listed([name(node) for node in network.nodes[busiest[:_NODES]]])
        links, unseen = (matrix[members][:, members].nnz for matrix in (linked, unobserved))
        pairs = len(members) * (len(members) - 1) - unseen
        density = f"; {percent(links / pairs)} of its pairs linked" if pairs else ""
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
