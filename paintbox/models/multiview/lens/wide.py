"""Which columns to summarise, and by which components."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from paintbox.errors import DataError, DataWarning, warn
from paintbox.models.multiview.lens import blocks, carving
from paintbox.models.multiview.lens.blocks import WIDE_SOURCE, Block
from paintbox.samplers.arrays import Floats
from paintbox.tables import EncodedTable
from paintbox.tables.guess import holds_pixels
from paintbox.tables.limits import MOST_COLUMNS
from paintbox.tables.sources import Gathered, Words

Sources: TypeAlias = Mapping[Hashable, "pd.Index[Any]"]

WIDE_TABLE = 100  # numeric columns, from which a table may be summarised unasked
_SMALL_IMAGE, _GREYS = 50, 15  # columns, and the highest level
_FEWEST_ROWS = 30
_FEATURES, _MOST_ADDED = 80, 100  # of a block; and one more for each regressor
_ALL_SOURCES, _FEWEST, _FAINT = 64, 3, 0.3  # components; a faint one has this share of the floor
_ZEROS = 0.7  # of the cells of documents
_LINKED = 5.5  # standard errors of a correlation, which chance does not reach among millions of pairs
_PAST_NOISE = (
    1.15  # columns that are linked to none still share something if their first eigenvalue is so high
)
_SAMPLE = 1_000  # rows and columns
_DENSE_CELLS, _WORDS_SHOWN = 20_000_000, 500


def written_out(
    gathered: Gathered, sources: Sources, named: list[Hashable]
) -> tuple[pd.DataFrame, Words | None]:
    """A small sparse table in full. Of a large one, the weightiest words and those `named`; and all others, sparse."""
    rows, columns = len(gathered.frame), len(gathered.names)
    if columns < WIDE_TABLE or (columns <= MOST_COLUMNS and rows * columns <= _DENSE_CELLS):
        return gathered.dense(), None
    own = gathered.names.isin(named)
    words = Words.of(gathered.names[~own], gathered.sparse[:, ~own])
    weights = blocks.weighted(words.matrix, blocks.rarities(words.matrix)).power(2).sum(axis=0)
    groups, shown = _by_source(words.names, sources).values(), [gathered.names[own]]
    room = max(blocks.TOPICS, min(_WORDS_SHOWN, _DENSE_CELLS // rows) // len(groups))
    for source in groups:
        places = np.flatnonzero(words.names.isin(source) & (weights > 0))
        shown.append(words.names[places[np.argsort(-weights[places], kind="stable")[:room]]])
    return gathered.dense(shown[0].append(shown[1:])), words


def find_blocks(
    table: EncodedTable,
    words: Words | None,
    free: "pd.Index[Any]",
    sources: Sources | None,
    design: Floats,
    *,
    one_view: bool,
) -> tuple[Block, ...]:
    """Among the `free` columns. With no `sources`, all may be one block, and then its views are looked for too."""
    frame = table.frame
    numeric = free[[dtype.kind in "biuf" for dtype in frame.dtypes[free]]]
    numeric = numeric if words is None else numeric[~numeric.isin(words.names)]
    if sources is None:
        many = len(numeric) >= WIDE_TABLE or (len(numeric) >= _SMALL_IMAGE and _share_a_range(frame[numeric]))
        wide = len(frame) >= _FEWEST_ROWS and many and _is_one_mass(frame[numeric])
        groups: Sources = {"numbers": numeric} if wide else {}
    else:
        groups = {name: own[own.isin(numeric)] for name, own in sources.items()}
    counts = {} if words is None else _by_source(words.names, sources or {})
    if not counts and max(map(len, groups.values()), default=0) <= WIDE_SOURCE:
        return ()

    added, found = min(design.shape[1], _MOST_ADDED), []
    documents = [(str(name), own, words.take(own)) for name, own in counts.items() if words is not None]
    for name, own in ((name, own) for name, own in groups.items() if len(own)):
        if len(own) > WIDE_SOURCE and _holds_documents(frame[own]):
            title = "words" if sources is None else str(name)
            documents.append((title, own, blocks.as_sparse(blocks.numbers(frame, own))))
        else:
            found.append(
                blocks.of_numbers(str(name), frame[own], _FEATURES + added, one_unit=holds_pixels(frame[own]))
            )
    for together in [documents] if one_view and documents else [[one] for one in documents]:
        found += blocks.of_documents(together, added)
    points = [carving.left_by(block.features(frame, words), design) for block in found]
    for block, own_points in zip(found, points, strict=True):
        if not block.documents:
            _notice_of_few_cells(block, frame[block.columns].isna())
        if np.isnan(own_points).all() or not np.nanstd(own_points, axis=0).sum() > 1e-9:
            raise DataError(
                f"The columns of {block.name!r} tell no rows apart, or none that adjust_for= does not. Leave them out,"
                " or give sources={} to model them one by one."
            )
    if sources is None and len(found) == 1 and not one_view:
        return (carving.into_views(found[0], points[0], table.columns),)
    return tuple(_balanced(found, points))


def _notice_of_few_cells(block: Block, missing: pd.DataFrame) -> None:
    if len(lost := missing.index[blocks.too_few(missing.to_numpy()) & ~missing.all(axis=1)]):
        warn(
            f"Rows with too few of the columns of {block.name!r} to place them by are taken to have none:"
            f" {len(lost):,} here, such as row {lost.tolist()[0]!r}. To model every cell, give sources={{}}.",
            DataWarning,
        )


def _by_source(names: "pd.Index[Any]", sources: Sources) -> Sources:
    found = {name: names[names.isin(own)] for name, own in sources.items()}
    rest = names[~names.isin([name for own in found.values() for name in own])]
    return {
        name: own for name, own in (*found.items(), ("other words" if found else "words", rest)) if len(own)
    }


def _holds_documents(frame: pd.DataFrame) -> bool:
    values = blocks.numbers(frame.iloc[:: 1 + len(frame) // _SAMPLE], frame.columns)
    return bool((values == 0).sum() > _ZEROS * (~np.isnan(values)).sum()) and not holds_pixels(frame)


def _share_a_range(frame: pd.DataFrame) -> bool:
    """Whether most columns span one range of whole numbers from 0, longer than a questionnaire's, as pixels do."""
    values = blocks.numbers(frame.iloc[:: 1 + len(frame) // _SAMPLE], frame.columns)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    spanning = (low == 0) & (high == np.fmax.reduce(high)) & (high >= _GREYS)
    return bool(spanning.mean() > 0.5 and not np.nansum(values % 1))


def _is_one_mass(frame: pd.DataFrame) -> bool:
    """Whether correlations link most of the columns. If they fall into separate sets, plain views describe them."""
    from scipy.sparse import csgraph

    if _holds_documents(frame) or holds_pixels(frame):
        return True
    rng = np.random.default_rng(0)
    rows, columns = (rng.permutation(size)[:_SAMPLE] for size in frame.shape)
    ranks = frame.iloc[rows, columns].astype(np.float64).rank()
    scores = np.nan_to_num(((ranks - ranks.mean()) / ranks.std()).to_numpy())
    products = scores.T @ scores
    sets = csgraph.connected_components(np.abs(products) > _LINKED * np.sqrt(len(rows)), directed=False)[1]
    sizes = np.bincount(sets)
    alone, edge = sizes[sets] == 1, _PAST_NOISE * (np.sqrt(len(rows)) + np.sqrt(np.sum(sizes == 1))) ** 2
    faint = alone.any() and np.linalg.eigvalsh(products[np.ix_(alone, alone)])[-1] > edge
    return bool(sizes.max() + faint * alone.sum() > 0.6 * len(columns))


def _balanced(found: list[Block], points: list[Floats]) -> list[Block]:
    """Each block's leading components, as one unit. All have one floor, so a block counts by what it shows."""
    most = [
        own.shape[1] - 1 if block.documents else carving.COMPONENTS
        for block, own in zip(found, points, strict=True)
    ]
    floor = carving.floor_of(np.hstack(points), max(most))
    spectra = [
        carving.spectrum(own, count, one.noise)[1]
        for one, own, count in zip(found, points, most, strict=True)
    ]
    least = (
        max(_FAINT * floor, np.sort(np.concatenate(spectra))[-_ALL_SOURCES:][0]) if len(found) > 1 else 0.0
    )
    balanced = []
    for block, own, count, variances in zip(found, points, most, spectra, strict=True):
        if not block.documents and (len(variances) == count or not block.noise):
            count = max(_FEWEST, int(np.count_nonzero(variances >= least)))
        axes, lower = carving.leading(own, count, block.noise, floor)
        balanced.append(
            blocks.with_components(block, own, [axes], [lower], np.zeros(len(block.columns), np.int64))
        )
    return balanced
