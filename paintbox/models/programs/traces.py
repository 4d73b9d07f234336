"""What a program's chains must agree on. None of it depends on labels, or on the order of features that are alike."""

import numpy as np

from paintbox.core.matching import feature_traces
from paintbox.inference.chains import Chains
from paintbox.models.programs.draws import Draw, blocks_of, entry_names, value_of
from paintbox.models.programs.moves.walker import Strategy, Walker
from paintbox.models.programs.statements import Outline, Statement
from paintbox.partitions.distances import variations_of_information
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Floats

_ENTRIES = 20  # of one array
_DRAWS, _ITEMS, _REFERENCES = 200, 1_000, 8  # a chain; of a partition; chains from which distance is measured
_WATCHED_ITEMS = 3


def scalar_traces(walker: Walker) -> dict[str, float]:
    traces = {"log_joint": walker.log_joint(), "log_likelihood": walker.trace.total}
    for partition in walker.outline.partitions:
        traces |= _of_partition(walker, partition)
    for statement in walker.outline.of_kind("sample"):
        values, names = np.ravel(walker.trace.values[statement.name]), entry_names(statement)
        traces |= {names[entry]: values[entry] for entry in evenly_spaced(len(values), _ENTRIES)}
    return traces


def _of_partition(walker: Walker, partition: Statement) -> dict[str, float]:
    name, blocks = partition.name, walker.blocks[partition.name]
    found: dict[tuple[str, int | None], float]
    if partition.features is None:
        found = {("n_features", None): blocks.shape[1]}
    elif partition.binary:
        found = {("n_holders", f): count for f, count in enumerate((blocks >= 0).sum(axis=0))}
    else:
        found = {("n_blocks", f): len(np.unique(column)) for f, column in enumerate(blocks.T)}
    found |= walker.structures[name].learned(walker.seatings[name])
    for group in walker.strategy.interchangeable[name]:
        for key in {key for key, _ in found}:
            places = [(key, feature) for feature in group if (key, feature) in found]
            found |= zip(places, sorted((found[place] for place in places), reverse=True), strict=True)
    return {
        f"{name}.{key}{'' if feature is None or partition.features == 1 else [feature]}": value
        for (key, feature), value in found.items()
    }


def structure_traces(chains: Chains[Draw], outline: Outline, strategy: Strategy) -> dict[str, Floats]:
    kept = [[chain[number] for number in evenly_spaced(len(chain), _DRAWS)] for chain in chains.kept]
    traces: dict[str, Floats] = {}
    for partition in outline.partitions:
        name = partition.name
        if partition.binary:
            held = [[blocks_of(draw, name).T >= 0 for draw in chain] for chain in kept]
            traces |= feature_traces(held, name)
        else:
            traces |= _distances(kept, partition, strategy.interchangeable[name])
    for statement in watched(outline, strategy):
        values = np.array(
            [[_at_some_items(draw, statement) for draw in chain] for chain in kept], dtype=float
        )
        items = evenly_spaced(outline.named[statement.owner].shape[0], _WATCHED_ITEMS)
        traces |= {f"{statement.name} at item {item}": values[..., place] for place, item in enumerate(items)}
    return traces


def watched(outline: Outline, strategy: Strategy) -> list[Statement]:
    """The values of blocks whose feature keeps its place."""
    return [
        one for one in outline.of_kind("per_block") if [one.feature] in strategy.interchangeable[one.owner]
    ]


def _at_some_items(draw: Draw, statement: Statement) -> Floats:
    values = value_of(draw, statement)
    return np.asarray(values.reshape(len(values), -1)[evenly_spaced(len(values), _WATCHED_ITEMS), 0])


def _distances(kept: list[list[Draw]], partition: Statement, groups: list[list[int]]) -> dict[str, Floats]:
    """From each chain's first draw to the nearest feature that could stand for it."""
    skipped = max(1, len(kept[0]) // 10)  # they are near the first even when all chains mix
    if len(kept[0]) <= skipped:
        return {}
    name, traces = partition.name, {}
    items = np.random.default_rng(0).permutation(partition.shape[0])[:_ITEMS]
    blocks = np.array([[draw[f"{name}/blocks"][items] for draw in chain] for chain in kept])
    later = blocks[:, skipped:].reshape(-1, *blocks.shape[2:])
    for chain in evenly_spaced(len(kept), _REFERENCES):
        for group in groups:
            for feature in group:
                found = [
                    variations_of_information(later[..., f], blocks[chain, 0, :, feature]) for f in group
                ]
                own = name if partition.features == 1 else f"{name}[{feature}]"
                traces[f"distance from chain {chain}'s {own}"] = np.min(found, axis=0).reshape(len(kept), -1)
    return traces
