"""How strongly each pair of units depends, judged on a sample of rows. It guides proposals and the search."""

import numpy as np

from paintbox.families.primitives import classes_in
from paintbox.samplers.arrays import Cells, Ints
from paintbox.samplers.likelihoods.layout import SOURCE, UNIT, Data

ROWS = 2_000
_BLOCK_ENTRIES = 2_000_000


def affinity(data: Data, units: int) -> Cells:
    """asinh(z / 2) for the z-score of a chi-square test on binned values: about 0 if independent, 3 if plain."""
    rows = data.cells.shape[1]
    # The sample is part of the proposal, not of a chain, so it has a seed of its own.
    sample = np.sort(np.random.default_rng(0).choice(rows, min(rows, ROWS), replace=False))
    bins = int(np.clip(np.sqrt(len(sample) / 20), 2, 6))
    sources = zip(data.layout[:, SOURCE], classes_in(data), strict=True)
    codes = np.array([_bin(data.cells[source, sample], cls._has_levels, bins) for source, cls in sources])
    bins = max(2, int(codes.max()) + 1)
    indicators = (codes[:, None, :] == np.arange(bins)[:, None]).reshape(-1, len(sample)).astype(np.float32)

    primitives = len(codes)
    scores = np.empty((primitives, primitives), np.float32)
    step = max(1, _BLOCK_ENTRIES // (primitives * bins * bins))
    for start in range(0, primitives, step):
        counts = indicators[start * bins : (start + step) * bins] @ indicators[start * bins :].T
        tables = counts.reshape(-1, bins, primitives - start, bins).transpose(1, 3, 0, 2)
        block = np.arcsinh(_z_scores(np.ascontiguousarray(tables)) / 2)
        scores[start : start + step, start:], scores[start:, start : start + step] = block, block.T
    if primitives == units:
        return scores
    order = np.argsort(data.layout[:, UNIT], kind="stable")
    firsts = np.searchsorted(data.layout[order, UNIT], np.arange(units))
    strongest = np.maximum.reduceat(np.maximum.reduceat(scores[order], firsts)[:, order], firsts, axis=1)
    return np.ascontiguousarray(strongest)


def _bin(values: Cells, has_levels: bool, bins: int) -> Ints:
    """Quantile bins, or the commonest levels and the rest; -1 where missing."""
    codes, seen = np.full(len(values), -1), ~np.isnan(values)
    if seen.any():
        _, levels, counts = np.unique(values[seen], return_inverse=True, return_counts=True)
        if has_levels:
            places = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), bins - 1)
        else:
            middles = (counts.cumsum() - counts / 2) * bins // counts.sum()
            places = np.unique(middles, return_inverse=True)[1]
        codes[seen] = places[levels]
    return codes


def _z_scores(tables: Cells) -> Cells:
    """Wilson and Hilferty's normal score of the chi-square statistic of each table on the first two axes."""
    first, second = tables.sum(axis=1), tables.sum(axis=0)
    shares = (tables**2 / np.maximum(first[:, None] * second, 1)).sum(axis=(0, 1))
    statistic = np.maximum(first.sum(axis=0) * (shares - 1), 0)
    freedom = np.maximum((first > 0).sum(axis=0) - 1, 0) * np.maximum((second > 0).sum(axis=0) - 1, 0)
    variance = 2 / (9 * np.maximum(freedom, 1))
    scores = (np.cbrt(statistic / np.maximum(freedom, 1)) - 1 + variance) / np.sqrt(variance)
    return np.where(freedom > 0, scores, 0).astype(np.float32)
