"""How a fit of CrossCat works out its answers."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import special

from paintbox.core.questions.forecast import Forecast, Holes
from paintbox.core.questions.predictor import STATES, Predictor
from paintbox.core.questions.threads import threaded
from paintbox.families.predictives import Categorical
from paintbox.inference.chains import Chains
from paintbox.models.crosscat import information, left_out, membership, mixtures
from paintbox.models.crosscat.ensemble import Ensemble
from paintbox.models.crosscat.forecasts import ColumnForecast, Source, Tabulator, own_clusters
from paintbox.models.crosscat.mixtures import Mixture, Mixtures, mixtures_and_statistics
from paintbox.models.crosscat.state import Draw
from paintbox.samplers.arrays import Floats, Ints


class CrossCatPredictor(Predictor[Draw, Mixtures]):
    """Given a draw, a row's density is ``prod_v sum_k p(k) prod_(c in v) p(x_c | the rows in k)``.

    The product is over views, and the sum over a view's clusters and a new one, so nothing need be sampled.
    """

    each = staticmethod(threaded)
    usual_states = STATES
    loadings: Floats | None = None  # the model has no factors

    def state(self, number: int, rng: np.random.Generator) -> Mixtures:
        return mixtures.mixtures(self.table, self.model.rows, self.draws[number])

    def ensemble(self, states: int = STATES) -> Ensemble:
        return self._remembered(self._ensemble, states)

    def forecasts(self, cells: Floats | None, holes: Holes) -> Iterator[tuple[int, Forecast]]:
        for run, source in self._sources(cells):
            for at, rows in holes.items():
                inside = rows[(run.start <= rows) & (rows < run.stop)] - run.start
                if len(inside) or not len(rows):
                    yield at, ColumnForecast(self.table.encodings[at], self._tabulator, source, at, inside)

    def log_density(self, states: int, cells: Floats) -> tuple[Floats, None]:
        return np.concatenate([run.log_density() for _, run in self.ensemble(states).evidence(cells)]), None

    def new_rows(self, count: int, cells: Floats, rng: np.random.Generator) -> Floats:
        """A state for each row, a cluster in each view, and then the cells."""
        ensemble, evidence = self.ensemble(), next(self.ensemble().evidence(cells))[1]
        states = rng.choice(len(ensemble), count, p=special.softmax(evidence.log_densities()[:, 0]))
        # Columns that share a view in a row's state share its uniform number, and so its cluster.
        uniforms = rng.random((np.diff(ensemble.layout.state_starts).max(), count))
        values = np.empty((len(self.table.primitives), count))
        for position in range(len(self.table.columns)):
            numbers = ensemble.primitives(position)
            views = (ensemble.views[:, numbers[0]] - ensemble.layout.state_starts[:-1])[states]
            weights = evidence.weights(position, np.zeros(1, dtype=np.int64)).toarray()[0]
            chosen = _within(
                weights, ensemble.starts[:, numbers[0]], states, uniforms[views, np.arange(count)]
            )
            values[numbers] = [ensemble.predictives[n].sample(chosen, rng) for n in numbers]
        return values

    def completion(
        self, number: int, cells: Floats | None, holes: Holes, rng: np.random.Generator
    ) -> dict[int, Floats]:
        table, draw = self.table, self.draws[number]
        values: dict[int, list[Floats]] = {position: [] for position in holes}
        for view, (mixture, statistics) in enumerate(mixtures_and_statistics(table, self.model.rows, draw)):
            clusters = draw.labels[view].astype(np.int64) if cells is None else _seat(mixture, cells, rng)
            for factor, held in zip(mixture.factors, statistics, strict=True):
                if (at := int(table.primitive_columns[factor.primitive])) in holes:
                    values[at].append(
                        mixtures.joint_values(table, draw, factor, held, clusters[holes[at]], rng)
                    )
        return {position: np.array(parts) for position, parts in values.items()}

    def information(
        self, states: int, parts: Ints, known: Floats, samples: int, rng: np.random.Generator
    ) -> Iterator[tuple[float, float]]:
        return information.by_views(self.table, self.states(states), parts, known, samples, rng)

    def seats(self, states: int) -> membership.States:
        """Evenly spaced draws, each with its way to seat new rows."""
        draws = (self.draws[number] for number in self.spaced(states))
        return zip(draws, map(membership.seats, self.states(states)), strict=True)

    def cells_left_out(self, number: int, rng: np.random.Generator) -> Floats:
        return left_out.cell_log_densities(self.table, self.model.rows, self.draws[number])

    def rows_left_out(self, chains: Chains[Draw], chain: int, number: int) -> Floats:
        return mixtures.log_density_left_out(self.table, self.model.rows, chains.kept[chain][number])

    def replicate(self, number: int, rng: np.random.Generator) -> Floats:
        values = np.empty((len(self.table.primitives), len(self.table.frame)))
        for labels, mixture in zip(self.draws[number].labels, self.state(number, rng), strict=True):
            for factor in mixture.factors:
                values[factor.primitive] = factor.predictive.sample(labels.astype(np.int64), rng)
        return values

    def replicate_column(self, number: int, column: int, rng: np.random.Generator) -> Floats:
        return mixtures.replicate_column(self.table, self.draws[number], column, mixtures.in_clusters, rng)

    def _ensemble(self, states: int) -> Ensemble:
        return Ensemble(self.table, self.states(states))

    @cached_property
    def _tabulator(self) -> Tabulator:
        return Tabulator(self.table, self.ensemble().predictives.__getitem__)

    def _sources(self, cells: Floats | None) -> Iterator[tuple[slice, Source]]:
        """Runs of new rows, or with no `cells` of the table's own, each with the way to weigh them."""
        if cells is None:
            draws = [self.draws[number] for number in self.spaced(STATES)]
            yield slice(0, len(self.table.frame)), own_clusters(draws)
        else:
            for run, evidence in self.ensemble().evidence(cells):
                yield run, evidence.weights


def _seat(mixture: Mixture, cells: Floats, rng: np.random.Generator) -> Ints:
    clusters = np.empty(cells.shape[1], dtype=np.int64)
    for tile in mixture.tiles(len(clusters)):
        shares = special.softmax(mixture.log_joint(cells[:, tile]), axis=1)
        clusters[tile] = Categorical(shares).sample(np.arange(len(shares)), rng)
    return clusters


def _within(weights: Floats, starts: Ints, states: Ints, uniforms: Floats) -> Ints:
    """A component of each row's state, by inverting that state's cumulative weights."""
    edges = np.append(0.0, weights.cumsum())
    low, high = starts[states], starts[states + 1]
    found = np.searchsorted(edges, edges[low] + uniforms * (edges[high] - edges[low]), side="right") - 1
    return np.asarray(np.clip(found, low, high - 1))
