"""The Multiview model."""

import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from paintbox.eppf.simulation import Estimate
from paintbox.families import Family
from paintbox.families.base import Column, Encoding
from paintbox.families.primitives import Primitive
from paintbox.inference.memory import Footprint
from paintbox.inference.run import Run
from paintbox.models.crosscat.grouping import Grouping, as_groups
from paintbox.models.crosscat.model import CrossCat, as_columns
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.state import Draw
from paintbox.models.multiview import knowledge, priors
from paintbox.models.multiview.known_rows import KnownRows, known_rows
from paintbox.models.multiview.lens import wide
from paintbox.models.multiview.lens.blocks import Block
from paintbox.models.multiview.lens.design import matrix_of, terms_of
from paintbox.models.multiview.lens.lens import Lens
from paintbox.models.multiview.lens.result import LensFit
from paintbox.models.multiview.lens.sampler import LensSampler
from paintbox.models.multiview.predictor import MultiviewPredictor
from paintbox.models.multiview.sampler import MultiviewSampler
from paintbox.options import check_count
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.partitions.laws.pitman_yor import DirichletProcess
from paintbox.samplers.arrays import Floats, Ints
from paintbox.storage.archive import require
from paintbox.tables import EncodedTable
from paintbox.tables.encoded import ADJUSTED, LABELS, declared_families
from paintbox.tables.rules.relations import Order
from paintbox.tables.simulation import Simulation
from paintbox.tables.sources import Words, gather, is_list_of_tables, is_sparse, loaded


@dataclass(frozen=True, kw_only=True)
class Multiview(CrossCat):
    """CrossCat, with continuous factors that the whole table shares, and heavy tails. The default model.

    In standard units, the value of row i in column j, in whose view the row has cluster k, is

        ``y_ij = m_jk + (l_j @ f_i + sqrt(v_jk) e_ij) / sqrt(w_i)``,

    where the factors f_i and the errors e_ij are standard normal, and ``w_i ~ Gamma(nu / 2, rate=nu / 2)``. So a
    row is multivariate Student's t about its clusters' means, and columns that merely rise and fall together need
    no clusters. The loadings l_j, the number of factors and nu are learned. Ordinal, rounded and binary columns,
    and counts, are bins of such a value. Other categories, and columns that `types` declares to be counts, depend on
    their clusters alone, as in `CrossCat`.

    Parameters
    ----------
    factors : int, optional
        Fixes the number of factors. By default it is learned, from none to 24.
    rows : law
        The law of each view's clustering. By default a Dirichlet process whose concentration is Gamma(2, 8).
    adjust_for : list of columns
        Known labels or numbers, such as a site or an age. Their effects are taken out, and the views hold what is left.
    sources : mapping, optional
        Name to columns. A source is in one view, and counts by what it shows and not by its width. A list of tables,
        given to `fit`, is a source each. Left out, a table of 100 or more linked numeric columns, or of word counts,
        is summarised by components; ``sources={}`` models every column as it is.
    same, different : list of lists
        Groups of rows, by label, that share a cluster and a segment; and groups of which no two do.
    labels : column, mapping or Series, optional
        The known class of some rows. Classes share no cluster, and each lies in one segment, which takes its name.
        With these three options, all columns are in one view.
    columns, types, views, together, apart, ignore, bounds, precision, rules
        As for `CrossCat`.

    Examples
    --------
    >>> import paintbox as pb
    >>> model = pb.Multiview(factors=1)
    >>> pb.fit(model.simulate(80, 4, seed=0).table, model, draws=20, seed=0).loadings.shape
    (4, 1)
    """

    rows: GibbsLaw = field(default_factory=lambda: DirichletProcess(priors.CONCENTRATION))
    factors: int | None = None
    adjust_for: Iterable[Hashable] = ()
    sources: Any = None
    same: Iterable[Iterable[Hashable]] = ()
    different: Iterable[Iterable[Hashable]] = ()
    labels: Any = None

    methods = ("gibbs",)
    derived = ("grouping", "lens")
    _predictor = MultiviewPredictor

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.factors is not None:
            object.__setattr__(self, "factors", check_count("factors", self.factors, minimum=0))
        object.__setattr__(self, "sources", knowledge.as_sources(self.sources))
        object.__setattr__(self, "same", knowledge.as_rows("same", self.same))
        object.__setattr__(self, "different", knowledge.as_rows("different", self.different))
        object.__setattr__(self, "labels", knowledge.as_labels(self.labels))
        sourced = {"sources": {name for own in (self.sources or {}).values() for name in own}}
        as_columns("ignore", self.ignore, sourced)
        others = {**self._grouped, **sourced, "ignore": tuple(self.ignore)}
        object.__setattr__(self, "adjust_for", as_columns("adjust_for", self.adjust_for, others))
        as_columns("labels", self._label_column, {**others, "adjust_for": tuple(self.adjust_for)})
        if self._knows_rows and (self.apart or self.views not in (None, 1)):
            raise ValueError(
                "same=, different= and labels= are about one clustering, so all columns share a view. Leave out"
                " views= and apart=; to cluster by some columns only, put the others in ignore=."
            )

    @property
    def _knows_rows(self) -> bool:
        return bool(self.same or self.different) or self.labels is not None

    @property
    def _label_column(self) -> list[Hashable]:
        return [] if self.labels is None or isinstance(self.labels, Mapping) else [self.labels]

    @property
    def _aside(self) -> dict[Hashable, str]:
        return (
            super()._aside
            | dict.fromkeys(self.adjust_for, ADJUSTED)
            | dict.fromkeys(self._label_column, LABELS)
        )

    def bind(self, data: object, start: str) -> CrossCatSampler:
        if start == "variational" and self._knows_rows:
            raise ValueError(
                "A variational start cannot keep to same=, different= or labels=. Leave start= out."
            )
        data, words, sources = self._gathered(loaded(data))
        table = self._encoded(data)
        terms = terms_of(table.frame, self.adjust_for, declared_families(self.types))
        named = knowledge.located(sources or {}, table, () if words is None else words.names)
        blocks: tuple[Block, ...] = ()
        if named or self._summarises:
            free, design = (
                table.columns[~table.columns.isin(list(self.types or ()))],
                matrix_of(terms, table.frame),
            )
            one_view = self.views == 1 or self._knows_rows
            blocks = wide.find_blocks(table, words, free, named or None, design, one_view=one_view)
        if not (terms or named or blocks):
            return self._sampler(table, self._grouping(list(table.columns), table.set_aside), start)
        counts = {name for block in blocks if block.documents for name in block.columns}
        if counts:  # a common word is above a rare one in every document, and need not be in the next
            rules = (one for one in table.rules if not (isinstance(one, Order) and counts >= {*one.columns}))
            table = replace(table, rules=tuple(rules))
        lens = Lens(named, blocks, (), np.zeros((0, 0))).adjusting(terms, table, words)
        grouping = lens.grouping(table, self._grouping(list(table.columns), table.set_aside))
        return self._through(lens, table, words, grouping, start)

    @property
    def _summarises(self) -> bool:
        """Whether a wide table may be summarised unasked: not if the options speak of its own columns or factors."""
        return self.sources is None and self.factors is None and not any(self._grouped.values())

    def _gathered(self, data: object) -> tuple[object, Words | None, Any]:
        """The table to encode, the words that stay sparse, and the sources."""
        if not (is_list_of_tables(data) or is_sparse(data)):
            return data, None, self.sources
        found = gather(data)
        sources = self.sources
        if sources is None and is_list_of_tables(data):
            modelled = (own[~own.isin(list(self._aside))] for own in found.sources)
            sources = {number: own for number, own in enumerate(modelled) if len(own)}
        if not (sources or self._summarises):
            return found.dense(), None, sources
        named = [*self._aside, *(self.types or ()), *itertools.chain(*self._grouped.values())]
        return *wide.written_out(found, sources or {}, named), sources

    def _through(
        self, lens: Lens, table: EncodedTable, words: Words | None, grouping: Grouping, start: str
    ) -> LensSampler:
        inner, factors = (
            lens.inner(table, words),
            0 if self.factors is None and lens.shuns_factors else self.factors,
        )
        return LensSampler(
            inner, self.rows, self.columns, grouping, start, factors, self._known(table),
            front=table, words=words, lens=lens,
        )  # fmt: skip

    def _known(self, table: EncodedTable) -> KnownRows | None:
        return known_rows(
            table.frame, as_groups("same", self.same), as_groups("different", self.different), self.labels
        )

    def _grouping(self, columns: Sequence[Hashable], set_aside: Iterable[Hashable]) -> Grouping:
        grouping = super()._grouping(columns, set_aside)
        return replace(grouping, units=0 * grouping.units) if self._knows_rows else grouping

    def _restored(self, table: EncodedTable, grouping: Grouping, parts: Mapping[str, Any]) -> CrossCatSampler:
        if "lens" not in parts:
            return super()._restored(table, grouping, parts)
        lens, words = parts["lens"], parts.get("words")
        require(isinstance(lens, Lens) and isinstance(words, Words | None), "its components are none")
        lens.check(table, words)
        return self._through(lens, table, words, grouping, parts["start"])

    def result(self, sampler: CrossCatSampler, run: Run[Draw]) -> CrossCatFit:
        return (
            LensFit(self, sampler, run) if isinstance(sampler, LensSampler) else super().result(sampler, run)
        )

    def _simulate(
        self, families: Mapping[Hashable, Family], rows: int, rng: np.random.Generator
    ) -> Simulation:
        self._refuse_knowledge("simulate draws from the prior")
        return super()._simulate(families, rows, rng)

    def _evidence(
        self, data: object, *, particles: int | None, steps: int | None, rng: np.random.Generator
    ) -> Estimate:
        self._refuse_knowledge("pb.evidence is of the table's own cells", listed=is_list_of_tables(data))
        return super()._evidence(data, particles=particles, steps=steps, rng=rng)

    def _refuse_knowledge(self, reason: str, *, listed: bool = False) -> None:
        if self.adjust_for or self.sources or self._knows_rows or listed:
            raise ValueError(f"{reason}, and takes no adjust_for=, sources=, same=, different= or labels=.")

    def _before_reading(self, data: object, start: str) -> Footprint:
        return Footprint() if is_sparse(data) else super()._before_reading(data, start)

    def _adapt(self, name: Hashable, encoding: Encoding, column: Column | None = None) -> Encoding:
        return priors.as_latent(encoding, column, declared=name in (self.types or ()))

    def _simulate_cells(
        self, primitives: Sequence[Primitive], labels: Ints, rng: np.random.Generator
    ) -> Floats:
        return priors.simulate_cells(self.factors, primitives, labels, rng)

    def _sampler(self, table: EncodedTable, grouping: Grouping, start: str) -> MultiviewSampler:
        return MultiviewSampler(
            table, self.rows, self.columns, grouping, start, self.factors, self._known(table)
        )

    def _footprint(self, sampler: CrossCatSampler) -> Footprint:
        """A state has a residual for each normal cell, and a weight and a few factors a row. A draw has none."""
        assert isinstance(sampler, MultiviewSampler)
        plain, per_latent = super()._footprint(sampler), 4.0 * len(sampler.table.frame)
        intervals = sum(primitive.sources == 2 for primitive in sampler.primitives)
        added = sampler.weighted - intervals + 3 + (self.factors or 0)
        return plain._replace(
            state=plain.state + per_latent * added, draw=plain.draw - per_latent * intervals
        )
