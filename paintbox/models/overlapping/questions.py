"""The predictive questions that a fit of overlapping views answers."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pandas as pd
from scipy import special

from paintbox.errors import DataError
from paintbox.families.base import Column
from paintbox.inference.chains import Chains
from paintbox.models import conditions, filling
from paintbox.models.overlapping.encoding import unseen_shares
from paintbox.models.overlapping.experts import draw_cells, log_probabilities
from paintbox.models.overlapping.predictive import Mixture
from paintbox.models.overlapping.state import State
from paintbox.options import Seed, check_count, generator
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.overlapping.state import LEVELS, Problem
from paintbox.tables import EncodedTable

if TYPE_CHECKING:
    from paintbox.models.overlapping.model import OverlappingViews

STATES = 40
_CHOICES = 32  # of a new row's clusters, in each state
_RUN = 256  # rows predicted at once
_HALVINGS = 24

Components = tuple[Floats, Floats]  # summed experts (rows, components, slots), and weights (rows, components)


class PredictiveQuestions:
    """The methods of `OverlappingViewsFit` that ask about values. Each averages over draws, or *states*."""

    _table: EncodedTable
    _problem: Problem
    _model: "OverlappingViews"
    _chains: Chains[State]

    def predict(self, column: Hashable, rows: object = None) -> Column:
        """A column's posterior predictive median, or its most probable label, given each row's other cells.

        The arguments are those of `CrossCatFit.predict`. The answer rests on 32 draws of each row's clusters
        in each of 40 states, made with a fixed seed.
        """
        position, index, runs = self._runs(column, rows)
        values = _joined([self._best(position, run) for run in runs])
        return pd.Series(values, name=column).set_axis(index)

    def predict_interval(self, column: Hashable, rows: object = None, *, level: float = 0.9) -> pd.DataFrame:
        """The `lower` and `upper` ends of a central predictive interval; the arguments are those of `predict`."""
        tail = (1 - conditions.check_level(level)) / 2
        position, index, runs = self._runs(column, rows)
        encoding = self._table.encodings[position]
        if not encoding.numeric:
            raise DataError(
                f"Column {column!r} has levels with no order, so no intervals. Use predict_proba."
            )
        ends = np.hstack([[_quantile(run, tail), _quantile(run, 1 - tail)] for run in runs])
        return pd.DataFrame(
            {"lower": encoding.decode(ends[:1]), "upper": encoding.decode(ends[1:])}
        ).set_axis(index)

    def predict_proba(self, column: Hashable, rows: object = None) -> pd.DataFrame:
        """The probability of each of a column's levels, rows x levels; the arguments are those of `predict`."""
        position, index, runs = self._runs(column, rows)
        encoding, levels = self._table.encodings[position], self._problem.layout[position, LEVELS]
        if encoding.numeric:
            raise DataError(
                f"Column {column!r} is modelled as {encoding.family.name!r}, which has no levels."
                " Use predict_interval, or declare it a 'category' in types=."
            )
        labels = encoding.decode(np.arange(levels, dtype=np.float64)[None]).tolist()
        found = np.concatenate([_probabilities(run, levels) for run in runs])
        return pd.DataFrame(found, index, pd.Index(labels, name=column, tupleize_cols=False))

    @overload
    def impute(self, rows: object = None, *, draws: None = None, seed: Seed = None) -> pd.DataFrame: ...

    @overload
    def impute(self, rows: object = None, *, draws: int, seed: Seed = None) -> list[pd.DataFrame]: ...

    def impute(
        self, rows: object = None, *, draws: int | None = None, seed: Seed = None
    ) -> pd.DataFrame | list[pd.DataFrame]:
        """A copy of the table, or of new `rows`, with each missing cell filled in with the answer of `predict`.

        With `draws`, a list of that many random completions, each from one state, for multiple imputation.
        """
        table, rng = self._table, generator(seed)
        frame = table.frame if rows is None else table.as_frame(rows)
        cells = None if rows is None else conditions.evidence_cells(table, frame)
        missing = {name: np.flatnonzero(column.isna()) for name, column in frame.items()}
        holes = {
            place: missing[name] for place, name in enumerate(table.columns) if len(missing.get(name, ()))
        }
        if draws is not None:
            states = self._states(None)
            chosen = np.resize(rng.permutation(len(states)), check_count("draws", draws))
            return [self._completion(states[number], frame, cells, holes, rng) for number in chosen]
        parts: dict[int, list[Column]] = {position: [] for position in holes}
        for position, run in self._components(cells, holes):
            parts[position].append(self._best(position, run))
        return filling.filled(frame, {table.columns[at]: (holes[at], _joined(parts[at])) for at in holes})

    def simulate(self, n: int, *, given: Mapping[Any, Any] | None = None, seed: Seed = None) -> pd.DataFrame:
        """Draw `n` new rows from the posterior predictive distribution. `given` fixes some columns' values."""
        table, count, rng = self._table, check_count("n", n, minimum=0), generator(seed)
        fixed = conditions.one_row(table, given)
        cells = self._known(conditions.condition_cells(table, fixed)[0])[0]
        evidence = [mixture.weigh(cells, 1, rng).log_density[0] for mixture in self._usual]
        states = rng.choice(len(evidence), count, p=special.softmax(evidence))
        values = np.empty((len(table.columns), count))
        for state in np.unique(states):
            mixture, chosen = self._usual[state], states == state
            choices = mixture.weigh(cells, int(chosen.sum()), rng).choices[0]
            for column, levels in enumerate(self._problem.layout[:, LEVELS]):
                values[column, chosen] = draw_cells(mixture.totals(column, choices), levels, rng)
        columns = {
            name: table.encodings[at].decode(values[at, None]) for at, name in enumerate(table.columns)
        }
        return filling.simulated(table, count, columns, fixed)

    def logpdf(self, rows: object, *, given: object = None, states: int = STATES) -> "pd.Series[float]":
        """The log posterior predictive density of each row, as a new row, on the columns' own scales.

        Given a draw, the density is ``sum_z prod_v p(z_v) prod_c p(x_c | the experts of z for column c)``.
        Views that share columns are summed together: in full up to 512 combinations of clusters, and beyond
        that by importance sampling with a fixed seed. ``attrs["standard_error"]`` of the result is the largest
        standard error that the weights show, or 0. It cannot show a combination that was never proposed.
        The arguments are those of `CrossCatFit.logpdf`.
        """
        table, states = self._table, check_count("states", states)
        mixtures = self._usual if states == STATES else self._mixtures(states)
        frame, fixed = table.as_frame(rows), None
        if given is not None:
            frame, fixed = conditions.split_given(table, frame, given)
        cells, log_jacobian = table.encode(frame)
        scores, variance = log_jacobian.sum(axis=0), np.zeros(len(frame))
        if fixed is not None:
            known = conditions.condition_cells(table, fixed)[0]
            below, error = self._log_density(mixtures, known)
            scores, variance = scores - below, variance + error
            np.copyto(cells, known, where=~np.isnan(known))
        above, error = self._log_density(mixtures, cells)
        result = pd.Series(scores + above, frame.index.copy(), name="logpdf")
        result.attrs["standard_error"] = float(np.sqrt((variance + error).max(initial=0)))
        return result

    @cached_property
    def _usual(self) -> list[Mixture]:
        return self._mixtures(STATES)

    def _mixtures(self, states: int) -> list[Mixture]:
        rng = np.random.default_rng(0)
        return [Mixture(self._problem, self._model.rows, state, rng) for state in self._states(states)]

    def _states(self, most: int | None) -> list[State]:
        draws = [draw for chain in self._chains.kept for draw in chain]
        return draws if most is None else [draws[number] for number in evenly_spaced(len(draws), most)]

    def _known(self, cells: Floats) -> tuple[Floats, Floats]:
        """The cells with unseen levels made missing, and each row's log probability of being so seen or unseen."""
        shares = unseen_shares(self._table)[:, None]
        unseen = (shares > 0) & (cells == self._problem.layout[:, LEVELS, None])
        chances = np.where(unseen, shares, np.where(np.isnan(cells), 1, 1 - shares))
        return np.where(unseen, np.nan, cells), np.log(chances).sum(axis=0)

    def _log_density(self, mixtures: list[Mixture], cells: Floats) -> tuple[Floats, Floats]:
        """With the variance of its estimate."""
        (known, constant), rng = self._known(cells), np.random.default_rng(0)
        scores, variances = np.stack([mixture.weigh(known, 1, rng)[:2] for mixture in mixtures], axis=1)
        total = special.logsumexp(scores, axis=0) - np.log(len(mixtures)) + constant
        variance = (special.softmax(scores, axis=0) ** 2 * variances).sum(axis=0)
        return np.where(np.isnan(cells).all(axis=0), 0.0, total), variance

    def _runs(self, column: Hashable, rows: object) -> tuple[int, "pd.Index[Any]", Iterator[Components]]:
        table, position = self._table, conditions.position_of(self._table, column)
        if rows is None:
            holes, cells = np.flatnonzero(table.frame[column].isna()), None
            index = table.frame.index[holes]
        else:
            frame = table.as_frame(rows)
            cells = conditions.evidence_cells(table, frame.loc[:, [name != column for name in frame.columns]])
            holes, index = np.arange(len(frame)), frame.index.copy()
        if not len(holes):
            return (
                position,
                index,
                iter([(np.ones((0, 1, self._problem.layout[position, 1])), np.ones((0, 1)))]),
            )
        return position, index, (run for _, run in self._components(cells, {position: holes}))

    def _components(
        self, cells: Floats | None, holes: Mapping[int, Ints]
    ) -> Iterator[tuple[int, Components]]:
        """For runs of rows, each column's mixture in its holes. With no `cells`, rows keep their own clusters."""
        mixtures, rng = self._usual, np.random.default_rng(0)
        wanted = np.unique(np.concatenate([np.zeros(0, np.int64), *holes.values()]))
        for run in (wanted[start : start + _RUN] for start in range(0, len(wanted), _RUN)):
            if cells is None:
                choices = [mixture.state.labels.T[run, None].astype(np.int64) for mixture in mixtures]
                weights = np.full((len(run), len(mixtures)), 1 / len(mixtures))
            else:
                known = self._known(cells[:, run])[0]
                found = [mixture.weigh(known, _CHOICES, rng) for mixture in mixtures]
                choices = [one.choices for one in found]
                shares = special.softmax([one.log_density for one in found], axis=0).T
                weights = np.repeat(shares / _CHOICES, _CHOICES, axis=1)
            for position, rows in holes.items():
                if (inside := np.isin(run, rows)).any():
                    totals = [
                        m.totals(position, own[inside]) for m, own in zip(mixtures, choices, strict=True)
                    ]
                    yield position, (np.concatenate(totals, axis=1), weights[inside])

    def _best(self, position: int, run: Components) -> Column:
        levels = self._problem.layout[position, LEVELS]
        values = _probabilities(run, levels).argmax(axis=1) if levels else _quantile(run, 0.5)
        return self._table.encodings[position].decode(values[None].astype(np.float64))

    def _completion(
        self,
        state: State,
        frame: pd.DataFrame,
        cells: Floats | None,
        holes: Mapping[int, Ints],
        rng: np.random.Generator,
    ) -> pd.DataFrame:
        mixture, table, filled = Mixture(self._problem, self._model.rows, state, rng), self._table, {}
        if cells is None:
            choices = state.labels.T.astype(np.int64)
        else:
            choices = mixture.weigh(self._known(cells)[0], 1, rng).choices[:, 0]
        for position, rows in holes.items():
            totals = mixture.totals(position, choices[rows])
            values = draw_cells(totals, self._problem.layout[position, LEVELS], rng)
            filled[table.columns[position]] = rows, table.encodings[position].decode(values[None])
        return filling.filled(frame, filled)


def _probabilities(run: Components, levels: int) -> Floats:
    totals, weights = run
    return np.asarray(np.einsum("rc,rcl->rl", weights, np.exp(log_probabilities(totals, levels))))


def _quantile(run: Components, probability: float) -> Floats:
    """Of each row's mixture of normals, by bisection between the components' own."""
    totals, weights = run
    means, roots = totals[..., 1] / totals[..., 0], np.sqrt(totals[..., 0])
    own = means + special.ndtri(probability) / roots
    low, high = own.min(axis=1), own.max(axis=1)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        below = (weights * special.ndtr((middle[:, None] - means) * roots)).sum(axis=1) < probability
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return np.asarray((low + high) / 2)


def _joined(parts: list[Column]) -> Column:
    joined: Column = pd.concat(parts, ignore_index=True)
    return joined
