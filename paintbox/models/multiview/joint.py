"""Given one draw, a row is a mixture over its clusters in all views, which its factors tie together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paintbox.core.questions.predictor import seating_left_out
from paintbox.families.predictives import Indices, Predictive, StudentT, Values
from paintbox.models.crosscat import mixtures
from paintbox.models.crosscat.records import BUDGET
from paintbox.models.crosscat.state import Draw
from paintbox.models.multiview.loadings import normal_primitives
from paintbox.models.multiview.state import FactorDraw
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.crosscat.factors.candidates import candidates
from paintbox.samplers.crosscat.factors.filtering import FEW, MOST, filter_rows, filter_seated, particles
from paintbox.samplers.crosscat.factors.particles import Normals, Particles
from paintbox.tables import EncodedTable

_MOST_TAILS = 1e6  # degrees of freedom, beyond which their log gamma loses its digits


class Filtered(NamedTuple):
    log_density: Floats  # (rows,), on the scale of the cells
    shares: Floats  # (rows, every view's clusters): posterior probabilities
    particles: Particles
    starts: Ints  # (rows + 1,): each row's particles


class Joint:
    """The distribution of a row. *Scores* are (rows, every view's clusters): log weights before normal cells count.

    `seed` fixes how particles are thinned. It is the same for all rows, so that no row's answer depends on others.
    """

    def __init__(self, table: EncodedTable, law: GibbsLaw, draw: FactorDraw, seed: int) -> None:
        self.table, self.law, self.draw, self.numbers = table, law, draw, normal_primitives(table)
        collapsed = np.setdiff1d(np.arange(len(table.primitives)), self.numbers).tolist()
        self.values = {number: table.cells[table.primitive_sources[number]] for number in collapsed}
        self.views = list(mixtures.mixtures_and_statistics(table, law, draw, self.values))
        self.factors = {
            factor.primitive: (factor, held)
            for mixture, statistics in self.views
            for factor, held in zip(mixture.factors, statistics, strict=True)
        }
        sizes = np.array([len(mixture.log_weights) for mixture, _ in self.views])
        self.normals = _normals(table, draw, self.numbers, sizes)
        self._uniforms = np.random.default_rng(seed).random(len(sizes) + 1)

    def span(self, view: int) -> slice:
        """A view's clusters, among those of every view."""
        return slice(*self.normals.clusters[view : view + 2])

    def tiles(self, rows: int, numbers: int = 0) -> Iterator[slice]:
        """Runs of rows that fit in memory, if each also takes so many numbers. There is always one."""
        step = max(1, BUDGET // 4 // max(self.normals.clusters[-1], len(self.table.cells), numbers))
        return (slice(start, min(start + step, rows)) for start in range(0, max(rows, 1), step))

    def seating_left_out(self) -> list[Floats]:
        """For each view, where a row sits next that has left each cluster. One that it empties is gone."""
        pairs = zip(self.draw.labels, self.draw.row_parameters, strict=True)
        return [seating_left_out(self.law, np.bincount(labels), parameters) for labels, parameters in pairs]

    def filter(
        self,
        cells: Values,
        scores: Floats | None = None,
        keep: int = 0,
        rng: np.random.Generator | None = None,
    ) -> Filtered:
        """Weigh rows, by default as new ones, and keep at most so many particles of each."""
        known, uniforms, pool, kept = self._to_filter(cells, keep, rng)
        if scores is None:
            scores = np.hstack([mixture.log_joint(known) for mixture, _ in self.views])
        room = candidates(self.normals, MOST)
        density, starts = filter_rows(self.normals, known, scores, uniforms, keep, room, pool, kept)
        return Filtered(density, scores, kept, starts)

    def filter_seated(
        self, cells: Values, labels: Indices, keep: int, rng: np.random.Generator | None = None
    ) -> Filtered:
        """For rows whose clusters, (views, rows), are known. They count equally, and need no `shares`."""
        (known, uniforms, pool, kept), seats = (
            self._to_filter(cells, keep, rng),
            np.array(labels, np.int64, order="C"),
        )
        starts = filter_seated(self.normals, known, seats, uniforms, keep, pool, kept)
        return Filtered(np.zeros(len(uniforms)), np.zeros((0, 0)), kept, starts)

    def _to_filter(
        self, cells: Values, keep: int, rng: np.random.Generator | None
    ) -> tuple[Floats, Floats, Particles, Particles]:
        shape = cells.shape[1], len(self._uniforms)
        uniforms = np.tile(self._uniforms, (shape[0], 1)) if rng is None else rng.random(shape)
        known: Floats = np.require(cells, np.float64, ["C", "W"])
        return known, uniforms, particles(self.normals), particles(self.normals, keep * shape[0])

    def log_density(self, cells: Floats) -> Floats:
        """Of each new row, on the scale of the cells."""
        return np.concatenate(
            [self.filter(cells[:, tile]).log_density for tile in self.tiles(cells.shape[1])]
        )


def in_clusters(table: EncodedTable, draw: Draw, number: int) -> Predictive:
    """One primitive's distribution in each of its view's clusters, with a row's factors integrated out."""
    if not table.primitives[number]._takes_factors:
        return mixtures.in_clusters(table, draw, number)
    assert isinstance(draw, FactorDraw)
    j = np.searchsorted(normal_primitives(table), number)
    scale = np.sqrt(draw.variances[j] + draw.loadings[j] @ draw.loadings[j])
    return StudentT(np.full(len(scale), min(draw.tails[0], _MOST_TAILS)), draw.means[j], scale)


def _normals(table: EncodedTable, draw: FactorDraw, numbers: Ints, sizes: Ints) -> Normals:
    views = draw.views[table.primitive_columns[numbers]].astype(np.int64)
    means, variances = np.zeros((len(views), sizes.max())), np.ones((len(views), sizes.max()))
    width = sizes.max() - 1
    means[:, :width], variances[:, :width] = draw.means[:, :width], draw.variances[:, :width]
    # A new cluster has the prior's mean and typical variance, widened by the doubt about its mean.
    (mean, strength, _, variance), new = draw.hypers[numbers].T, (np.arange(len(views)), sizes[views] - 1)
    means[new], variances[new] = mean, variance * (1 + 1 / strength)
    loadings = np.array(draw.loadings, np.float64, order="C")
    products = [
        (loadings[views == view].T / variances[views == view, :size].T[:, None]) @ loadings[views == view]
        for view, size in enumerate(sizes)
    ]
    first, counts = table.primitive_sources, np.bincount(views, minlength=len(sizes))
    sources = np.column_stack([first, np.append(first[1:], len(table.cells)) - 1])[numbers]
    # Intervals are matched best when they come last. But a long row is filtered soonest from its largest view.
    intervals = np.bincount(views, np.diff(sources)[:, 0], len(sizes))
    return Normals(
        views=views,
        sequence=np.argsort(intervals if len(views) <= FEW else -counts, kind="stable"),
        order=np.argsort(views, kind="stable"),
        starts=np.append(0, counts.cumsum()),
        clusters=np.append(0, sizes.cumsum()),
        sources=sources,
        loadings=loadings,
        means=means,
        variances=variances,
        precisions=1 / variances,
        constants=-0.5 * np.log(np.pi * variances),
        products=np.ascontiguousarray(np.concatenate(products).transpose(1, 2, 0)),
        tails=min(float(draw.tails[0]), _MOST_TAILS),
    )
