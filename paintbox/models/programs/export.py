"""A program's groups for ArviZ."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paintbox.inference.arviz import Group, kept_numbers, untied
from paintbox.inference.chains import Chains
from paintbox.models.programs.draws import Draw, by_chain, check_room, stacked
from paintbox.models.programs.predictive import is_itemwise, over_items, replicate, summed_out
from paintbox.models.programs.sampler import ProgramSampler
from paintbox.models.programs.statements import GLOBAL, Statement

_LEADING = ("chain", "draw")


def groups(
    sampler: ProgramSampler,
    chains: Chains[Draw],
    log_likelihood: bool,
    predictive: bool,
    rng: np.random.Generator,
) -> dict[str, Group]:
    """Without its program, a fit has its posterior alone."""
    outline, numbers = sampler.bound.outline, kept_numbers(chains)
    draws = [draw for chain in chains.kept for draw in chain]
    coordinates = {"chain": pd.RangeIndex(len(chains.kept)), "draw": pd.Index(numbers), "item": sampler.items}

    def group(values: Mapping[str, NDArray[Any]], leading: tuple[str, ...] = _LEADING) -> Group:
        variables = {
            name: ((*leading, *_dimensions(sampler, name, array.shape[len(leading) :])), array)
            for name, array in values.items()
        }
        used = {dimension for dimensions, _ in variables.values() for dimension in dimensions}
        return Group(variables, {name: labels for name, labels in coordinates.items() if name in used})

    def over_draws(arrays: list[Any]) -> NDArray[Any]:
        values = stacked(arrays)
        return values.reshape(len(chains.kept), len(numbers), *values.shape[1:])

    posterior = {
        one.name: by_chain(chains, one) for one in outline.of_kind("partition", "per_block", "sample")
    }
    traces = {
        name: trace[:, numbers] for name, trace in chains.traces.items() if "." in name and np.ptp(trace)
    }
    found = {"posterior": group(posterior | traces)}
    if sampler.bound.function is None and not (log_likelihood or predictive):
        return found
    first = replicate(sampler, draws[0], None)
    observed = {one.name: first.values[one.name] for one in outline.of_kind("observe")}
    if given := {name: np.asarray(values) for name, values in observed.items() if values is not None}:
        found["observed_data"] = group(given, ())
    for name, terms in first.terms.items() if log_likelihood or predictive else ():
        check_room(name, len(draws) * terms.size)
    if log_likelihood and is_itemwise(sampler):
        scores = over_draws([summed_out(sampler, None, draw, rng) for draw in draws])
        found["log_likelihood"] = group({"items": untied(scores)})
    elif log_likelihood:
        runs = [replicate(sampler, draw, None).terms for draw in draws]
        terms_of = {name: over_draws([run[name] for run in runs]) for name in first.terms}
        for values in terms_of.values():
            untied(values.reshape(*values.shape[:2], -1))
        found["log_likelihood"] = group(terms_of)
    if predictive:
        if not observed:
            raise ValueError(
                f"Program {sampler.bound.name!r} has no m.observe to draw from. Leave out posterior_predictive."
            )
        simulated = [replicate(sampler, draw, rng).values for draw in draws]
        found["posterior_predictive"] = group(
            {name: over_draws([run[name] for run in simulated]) for name in observed}
        )
    return found


def _dimensions(sampler: ProgramSampler, name: str, shape: tuple[int, ...]) -> list[str]:
    statement = sampler.bound.outline.named.get(name, Statement(name, "observe"))
    dimensions = [f"{name}_dim_{axis}" for axis in range(len(shape))]
    owner = name if statement.kind == "partition" else statement.owner
    if owner != GLOBAL:
        dimensions[0] = "item" if owner in over_items(sampler) else f"{owner}_item"
        if statement.feature is None:
            dimensions[1] = f"{owner}_feature"
    elif statement.kind != "sample" and shape[:1] == (len(sampler.items),):
        dimensions[0] = "item"
    return dimensions
