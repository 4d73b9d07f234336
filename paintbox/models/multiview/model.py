"""The Multiview model."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from paintbox.families.base import Column, Encoding
from paintbox.families.primitives import Primitive
from paintbox.inference.memory import Footprint
from paintbox.models.crosscat.grouping import Grouping
from paintbox.models.crosscat.model import CrossCat
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.multiview import priors
from paintbox.models.multiview.predictor import MultiviewPredictor
from paintbox.models.multiview.sampler import MultiviewSampler
from paintbox.options import check_count
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.partitions.laws.pitman_yor import DirichletProcess
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable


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

    methods = ("gibbs",)
    _predictor = MultiviewPredictor

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.factors is not None:
            object.__setattr__(self, "factors", check_count("factors", self.factors, minimum=0))

    def _adapt(self, name: Hashable, encoding: Encoding, column: Column | None = None) -> Encoding:
        return priors.as_latent(encoding, column, declared=name in (self.types or ()))

    def _simulate_cells(
        self, primitives: Sequence[Primitive], labels: Ints, rng: np.random.Generator
    ) -> Floats:
        return priors.simulate_cells(self.factors, primitives, labels, rng)

    def _sampler(self, table: EncodedTable, grouping: Grouping, start: str) -> MultiviewSampler:
        return MultiviewSampler(table, self.rows, self.columns, grouping, start, self.factors)

    def _footprint(self, sampler: CrossCatSampler) -> Footprint:
        """A state has a residual for each normal cell, and a weight and a few factors a row. A draw has none."""
        assert isinstance(sampler, MultiviewSampler)
        plain, per_latent = super()._footprint(sampler), 4.0 * len(sampler.table.frame)
        intervals = sum(primitive.sources == 2 for primitive in sampler.primitives)
        added = sampler.weighted - intervals + 3 + (self.factors or 0)
        return plain._replace(
            state=plain.state + per_latent * added, draw=plain.draw - per_latent * intervals
        )
