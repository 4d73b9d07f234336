"""A fit through a lens, whose findings are of inner columns and are told in terms of the user's own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from paintbox.core.questions.conditions import evidence_cells
from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.wording import counted, listed, name, percent
from paintbox.errors import DataError
from paintbox.inference.chains import Chains
from paintbox.inference.run import Run
from paintbox.models.crosscat import growth, membership
from paintbox.models.crosscat.estimate import PointEstimate
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.state import Draw
from paintbox.models.multiview.lens import blocks
from paintbox.models.multiview.lens.design import terms_of
from paintbox.models.multiview.lens.lens import Lens
from paintbox.models.multiview.lens.lifting import LiftedPredictor, with_known_columns
from paintbox.models.multiview.lens.sampler import LensSampler
from paintbox.models.multiview.predictor import MultiviewPredictor
from paintbox.samplers.arrays import Bools, Floats
from paintbox.segments.seen import Seen
from paintbox.segments.telling import told_by
from paintbox.tables import EncodedTable
from paintbox.tables.sources import Words, gather

_MISFIT_ROWS, _FOREIGN = 1_000, 2.0  # times the misfit that one fitted row in a hundred has


@dataclass(frozen=True, eq=False)
class _Through(Seen):
    front: EncodedTable
    lens: Lens
    vocabulary: "pd.Index[Any] | None"  # all the words, if `table` has only some
    limits: tuple[float, ...]  # of each block's misfit

    @property
    def in_pieces(self) -> bool:
        return self.vocabulary is None

    def direct(self, frame: pd.DataFrame) -> pd.DataFrame:
        summarised = [name for block in self.lens.blocks for name in block.columns]
        return frame.loc[:, ~frame.columns.isin(summarised)]

    def foreign(self, frame: pd.DataFrame) -> Bools:
        found = super().foreign(frame)
        for block, limit in zip(self.lens.blocks, self.limits, strict=True):
            if np.isfinite(limit):
                found |= block.misfits(frame) > limit
        return found

    def cells(self, frame: pd.DataFrame, own: Floats) -> Floats:
        return self.lens.cells(self.front, own, frame, None, self.inner)

    def read(self, rows: object) -> "tuple[pd.Index[Any], Floats]":
        if self.vocabulary is None:
            return super().read(rows)
        frame, words = self.split(rows)
        own = evidence_cells(self.table, self.direct(frame))
        return frame.index.copy(), self.lens.cells(self.front, own, frame, words, self.inner)

    def split(self, rows: object) -> tuple[pd.DataFrame, Words]:
        """New documents: the columns that the table has written out, and all their words."""
        assert self.vocabulary is not None
        found, written = gather(rows), self.front.frame.columns
        if found.sparse is None:
            words = Words.of(self.vocabulary, blocks.as_sparse(blocks.numbers(found.frame, self.vocabulary)))
        elif (
            self.vocabulary.isin(found.names).all()
            and found.names.isin(self.vocabulary.append(written)).all()
        ):
            words = Words.of(self.vocabulary, found.sparse[:, found.names.get_indexer(self.vocabulary)])
        else:
            raise DataError(
                f"The rows have {len(found.names):,} sparse columns, and the fit has {len(self.vocabulary):,} words."
                " Count the new documents with the same vocabulary."
            )
        frame = found.dense(found.names[found.names.isin(written)])
        return frame.loc[:, frame.columns.isin(written)], words


class LensFit(CrossCatFit):
    _sampler: LensSampler
    _public_name = "CrossCatFit"

    def __init__(self, model: object, sampler: LensSampler, run: Run[Draw]) -> None:
        super().__init__(model, sampler, run)
        self._table = sampler.front

    @property
    def views(self) -> "pd.Series[int]":
        """The view of each modelled column, and of every word."""
        names, sampler = self._table.columns, self._sampler
        if sampler.words is not None:
            names = sampler.words.names.append(names[~names.isin(sampler.words.names)])
        return pd.Series(
            self._found.estimate.views[sampler.lens.places(sampler.front, names)], names, name="view"
        )

    @cached_property
    def _sources(self) -> pd.DataFrame:
        sampler, lines = self._sampler, {}
        labels, units = self.segments()._labels, sampler.lens.units(sampler.front)
        for source, columns in sampler.lens.sources.items():
            places = sampler.lens.places(sampler.front, columns)
            inner = np.unique(
                np.concatenate([places[places >= 0], *(u for u in units if np.isin(u, places).any())])
            )
            view = self._found.estimate.views[inner[0]]
            lines[source] = np.count_nonzero(places >= 0), view, told_by(sampler.table, inner, labels)
        empty = super()._sources
        found = pd.DataFrame(list(lines.values()), pd.Index(list(lines), name="source"), empty.columns)
        return found if lines else empty

    def _longer(self, rows: object) -> CrossCatSampler:
        old, words = self._sampler, None
        if old.words is not None:
            from scipy import sparse

            rows, new = self._seen.split(rows)
            words = Words.of(new.names, sparse.vstack([old.words.matrix, new.matrix]))
        front = growth.longer_table(old.front, rows, self._model._adapt)
        terms = terms_of(front.frame, self._model.adjust_for, self._model.types or {})
        longer: LensSampler = self._model._through(
            old.lens.adjusting(terms, front, words), front, words, old.grouping, old.beginning
        )
        return longer

    @cached_property
    def _seen(self) -> _Through:
        sampler = self._sampler
        table = with_known_columns(self._model, sampler)
        vocabulary = None if sampler.words is None else sampler.words.names
        rows = sampler.front.frame[:: 1 + len(sampler.front.frame) // _MISFIT_ROWS]
        limits = (
            _FOREIGN * float(np.quantile(block.misfits(rows), 0.99))
            if len(block.columns) > blocks.WIDE_SOURCE and not block.documents
            else np.inf
            for block in sampler.lens.blocks
        )
        return _Through(table, sampler.table, sampler.front, sampler.lens, vocabulary, tuple(limits))

    @cached_property
    def _predictor(self) -> Any:  # type: ignore[override]
        clear = self._sampler.lens.is_clear
        return self._clustering if clear else LiftedPredictor(self._model, self._sampler, self._chains)

    @cached_property
    def _clustering(self) -> Any:
        return MultiviewPredictor(self._model, self._sampler, self._chains)

    def _seats(self, states: int) -> Iterator[tuple[Draw, membership.Seats]]:
        return ((self._in_front(draw), seat) for draw, seat in self._clustering.seats(states))

    @cached_property
    def _structure(self) -> Chains[Draw]:
        return replace(self._chains, kept=[list(map(self._in_front, chain)) for chain in self._chains.kept])

    def _in_front(self, draw: Draw) -> Draw:
        return replace(
            draw, views=draw.views.astype(np.min_scalar_type(len(draw.labels)))[self._sampler.places]
        )

    @cached_property
    def _estimate(self) -> PointEstimate:
        inner, places = self._found.estimate, self._sampler.places
        return replace(inner, views=inner.views[places], column_certainty=inner.column_certainty[places])

    def _by_columns(self, pairs: Floats) -> pd.DataFrame:
        return super()._by_columns(pairs[np.ix_(self._sampler.places, self._sampler.places)])

    def _findings(self) -> list[Section]:
        overview, *rest = super()._findings()
        lens, lines = self._sampler.lens, []
        if lens.terms:
            known = [
                f"{name(term.column)} ({'labels' if len(term.levels) else 'a number'})" for term in lens.terms
            ]
            lines.append(
                f"Adjusted for {listed(known)}: the segments and views are of what is left. Ranges are of the columns as given."
            )
        for block in lens.blocks:
            what = counted(len(block.columns), "word" if block.documents else "column")
            whose = f" of {name(block.name)}" * bool(lens.sources)
            lines.append(f"The {what}{whose} were clustered by {counted(len(block.units), 'component')}.")
        if lens.has_documents:
            lines.append(
                "Topics shade into each other, so segments of documents need have no gap between them."
            )
        if self._sampler.words is not None:
            lines.append(f"Marks and predictions use the {len(self._table.columns):,} weightiest columns.")
        found = zip(self._sources.index, self._sources["tells"], self._sources["view"], strict=True)
        tells = [f"{name(source)} {percent(share)} (view {view})" for source, share, view in found]
        sources = [Section("How much each source alone tells of the segments", (listed(tells),))] * bool(
            tells
        )
        about = [Section("What was clustered", (" ".join(lines),))] * bool(lines)
        segments = sum(section.topic in ("segments", "none") for section in rest)
        return [overview, *rest[:segments], *sources, *about, *rest[segments:]]
