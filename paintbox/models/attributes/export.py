"""A network's groups for ArviZ. The observations are the observed pairs."""

import numpy as np
import pandas as pd

from paintbox.inference.arviz import Group, kept_numbers, untied
from paintbox.inference.chains import Chains
from paintbox.inference.memory import TooLargeError, available_memory
from paintbox.models.attributes.links import probabilities
from paintbox.samplers.attributes.state import State
from paintbox.tables.networks.network import LINK, UNOBSERVED, Network


def groups(
    network: Network, chains: Chains[State], log_likelihood: bool, predictive: bool, rng: np.random.Generator
) -> dict[str, Group]:
    signs = network.signs()
    sources, targets = np.nonzero((signs if network.directed else np.triu(signs)) != UNOBSERVED)
    links = signs[sources, targets] == LINK
    pairs = {"pair": pd.RangeIndex(len(links))}
    ends = {"source": (("pair",), sources), "target": (("pair",), targets)}
    found = {
        "observed_data": Group({"links": (("pair",), links.astype(np.int8))}, pairs),
        "constant_data": Group(ends, pairs),
    }
    if not (log_likelihood or predictive):
        return found
    shape = (len(chains.kept), len(chains.kept[0]), len(links))
    if (needed := (8.0 * log_likelihood + predictive) * np.prod(shape)) > available_memory():
        raise TooLargeError(
            f"A value for each of {len(links):,} pairs in every draw needs {needed / 1e9:,.1f} GB, which is more "
            "than is available. Fit again with a lower keep=."
        )
    logs, replicates = np.empty(shape if log_likelihood else 0), np.empty(shape if predictive else 0, np.int8)
    for chain, draw in np.ndindex(shape[:2]):
        chance = probabilities(chains.kept[chain][draw])[sources, targets]
        if log_likelihood:
            logs[chain, draw] = np.log(np.where(links, chance, np.maximum(1 - chance, 2.0**-53)))
        if predictive:
            replicates[chain, draw] = rng.random(len(links)) < chance
    coordinates = {"chain": pd.RangeIndex(shape[0]), "draw": pd.Index(kept_numbers(chains)), **pairs}
    if log_likelihood:
        found["log_likelihood"] = Group({"links": (tuple(coordinates), untied(logs))}, coordinates)
    if predictive:
        found["posterior_predictive"] = Group({"links": (tuple(coordinates), replicates)}, coordinates)
    return found
