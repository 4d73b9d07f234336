"""Traces that show whether CrossCat chains have found the same partitions, and not just the same scores."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paintbox.models.crosscat.state import Draw
from paintbox.partitions.distances import variations_of_information
from paintbox.partitions.labels import as_draws, by_size, evenly_spaced
from paintbox.samplers.arrays import Floats, Ints

_DRAWS = 200  # a chain
_ROWS = 200
_COLUMN_PAIRS = 12
_WATCHED_COLUMNS = 4
_ROW_PAIRS = 3  # for each watched column
_AVERAGED_COLUMNS = 24
_REFERENCES = 8
_COMPARISONS = 50_000_000  # of labels, in one search for pairs
_MIN_ANCHORS = 32

Trace = tuple[str, Floats]


def structure_traces(kept: list[list[Draw]], columns: pd.Index, index: pd.Index) -> dict[str, Floats]:
    """Return named traces, each (chain, draw), of an evenly spaced subset of the kept draws.

    They follow the pairs of columns, and of sampled rows, on which the chains differ most, and each draw's
    variation of information from a reference draw of each chain. The same draws give the same traces.
    """
    length = min((len(chain) for chain in kept), default=0)
    if length == 0:
        return {}
    draws = [chain[number] for chain in kept for number in evenly_spaced(length, _DRAWS)]
    views = np.stack([draw.views for draw in draws]).reshape(len(kept), -1, len(columns))

    # Evenly spaced rows could fall in step with a pattern in their order.
    rows = np.sort(np.random.default_rng(0).choice(len(index), min(len(index), _ROWS), replace=False))
    # `clusterings` stacks every view of every draw; `holders` points each column of each draw into it.
    clusterings = as_draws(np.concatenate([draw.labels.take(rows, axis=1) for draw in draws]))
    counts = np.array([len(draw.labels) for draw in draws])
    sampled = _representatives(views)[:_AVERAGED_COLUMNS]
    holders = views[:, :, sampled].astype(np.int64) + (np.cumsum(counts) - counts).reshape(len(kept), -1, 1)

    traces = [
        (f"same view: {_name(columns, a)}, {_name(columns, b)}", trace)
        for a, b, trace in _disputed_pairs(views, _COLUMN_PAIRS)
    ]
    for place, column in enumerate(sampled[:_WATCHED_COLUMNS]):
        for a, b, trace in _disputed_pairs(clusterings[holders[:, :, place]], _ROW_PAIRS):
            pair = f"rows {_name(index, rows[a])}, {_name(index, rows[b])}"
            traces.append((f"same cluster by {_name(columns, column)}: {pair}", trace))
    traces += _distances(views, clusterings, holders)

    named: dict[str, Floats] = {}
    for number, (name, trace) in enumerate(traces):
        named[f"{name} ({number})" if name in named else name] = trace  # an index may repeat a label
    return named


def _name(labels: pd.Index, position: int) -> str:
    return repr(labels[position : position + 1].tolist()[0])


def _representatives(labels: NDArray[np.integer]) -> Ints:
    """All items, led by one from each block of each chain's middle draw, the largest blocks first."""
    middles = [by_size(chain[len(chain) // 2]) for chain in labels]
    leaders = [np.unique(middle, return_index=True)[1] for middle in middles]
    ranks = np.concatenate([np.arange(len(chain)) for chain in leaders])
    first = np.concatenate(leaders)[np.argsort(ranks, kind="stable")]
    rest = np.random.default_rng(0).permutation(labels.shape[2])
    return np.asarray(pd.unique(np.concatenate([first, rest])), dtype=np.int64)


def _disputed_pairs(labels: NDArray[np.integer], count: int) -> Iterator[tuple[int, int, Floats]]:
    """The pairs of items whose share of draws in one block differs most between chains, with their traces.

    `labels` is (chain, draw, item). Where all pairs would cost too much, every item is compared with a few
    anchors from the chains' blocks: an item that two chains place differently differs on one of those.
    """
    items = labels.shape[2]
    labels = labels.astype(np.min_scalar_type(int(labels.max())), copy=False)
    spreads = np.full(items, -1)
    partners = np.zeros(items, dtype=np.int64)
    for anchor in _representatives(labels)[: max(_MIN_ANCHORS, _COMPARISONS // labels.size)]:
        together = (labels == labels[:, :, anchor, None]).view(np.uint8)
        spread = np.ptp(together.sum(axis=1, dtype=np.min_scalar_type(_DRAWS)), axis=0).astype(np.int64)
        spread[anchor] = -1
        partners[spread > spreads] = anchor
        spreads = np.maximum(spread, spreads)
    worst = [item for item in np.argsort(-spreads, kind="stable")[: 2 * count] if spreads[item] >= 0]
    pairs = dict.fromkeys(tuple(sorted((int(item), int(partners[item])))) for item in worst)
    for a, b in list(pairs)[:count]:
        yield a, b, (labels[:, :, a] == labels[:, :, b]).astype(np.float64)


def _distances(
    views: NDArray[np.integer], clusterings: NDArray[np.integer], holders: Ints
) -> Iterator[Trace]:
    """Each draw's distance from each chain's first: between views, and between clusters, by column."""
    chains, draws, columns = views.shape
    # A draw is nearer to those that follow it than to other chains', even when all mix, so these are left out.
    skipped = max(1, draws // 10)
    if draws == skipped:
        return
    later_views, later_holders = views[:, skipped:].reshape(-1, columns), holders[:, skipped:]
    for chain in evenly_spaced(chains, _REFERENCES):
        between_views = variations_of_information(later_views, views[chain, 0])
        yield f"distance from chain {chain}'s views", between_views.reshape(chains, -1)

        by_column = np.empty(later_holders.shape)
        for reference in np.unique(holders[chain, 0]):
            held = holders[chain, 0] == reference
            distinct, places = np.unique(later_holders[:, :, held].ravel(), return_inverse=True)
            distances = variations_of_information(clusterings[distinct], clusterings[reference])
            by_column[:, :, held] = distances[places].reshape(chains, draws - skipped, -1)
        yield f"distance from chain {chain}'s clusters", by_column.mean(axis=2)
