"""Forecasts of missing cells. A normal one is a mixture of Student's t over states and particles."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy import special

from paintbox.core.questions.forecast import Forecast, Holes
from paintbox.core.questions.threads import threaded
from paintbox.families.predictives import Predictive
from paintbox.families.spike import SpikeEncoding
from paintbox.models.crosscat.ensemble import join
from paintbox.models.crosscat.forecasts import ColumnForecast, Tabulator, own_clusters
from paintbox.models.crosscat.records import BUDGET
from paintbox.models.crosscat.student_forecast import StudentForecast
from paintbox.models.multiview.joint import Joint
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.crosscat.factors.filtering import CLUSTER, HOLE, MOST, MOST_PARTS, forecast_parts


class Forecaster:
    """New rows weigh the states by their cells. The table's own count each once, in their sampled clusters."""

    def __init__(self, joints: Sequence[Joint]) -> None:
        self.joints, self.table = joints, joints[0].table
        self._tabulator = Tabulator(self.table, partial(_components, joints))
        columns = self.table.primitive_columns[joints[0].numbers].tolist()
        self._normals = {column: normal for normal, column in enumerate(columns)}

    def forecasts(self, cells: Floats | None, holes: Holes) -> Iterator[tuple[int, Forecast]]:
        """Each column's forecasts for runs of its holes."""
        if cells is None:  # where a row's clusters are known, only its normal cells need its factors
            source = own_clusters([joint.draw for joint in self.joints])
            for column, rows in holes.items():
                if column not in self._normals:
                    yield (
                        column,
                        ColumnForecast(self.table.encodings[column], self._tabulator, source, column, rows),
                    )
            if not (holes := {column: rows for column, rows in holes.items() if column in self._normals}):
                return
        wanted, counts = np.unique(np.concatenate(list(holes.values())), return_counts=True)
        # Numbers held for each hole in a normal column, and for each row.
        per_hole = len(self.joints) * (2 if cells is None else MOST_PARTS) * (HOLE + 1)
        per_row = sum(2 if cells is None else int(joint.normals.clusters[-1]) for joint in self.joints)
        per_row += len(self.table.cells)
        per_row += MOST * max(joint.normals.loadings.shape[1] + 1 for joint in self.joints) ** 2
        costs = per_row + counts * per_hole * any(column in self._normals for column in holes)
        for run in np.split(wanted, np.flatnonzero(np.diff(costs.cumsum() // BUDGET)) + 1):
            bounds = [run[0], run[-1] + 1] if len(run) else [0, 0]
            inside = {column: rows[slice(*rows.searchsorted(bounds))] for column, rows in holes.items()}
            asked = {
                c: run.searchsorted(rows) for c, rows in inside.items() if len(rows) or not len(holes[c])
            }
            yield from self._run(cells, run, asked)

    def _run(self, cells: Floats | None, run: Ints, holes: Holes) -> Iterator[tuple[int, Forecast]]:
        table, joints = self.table, self.joints
        known = np.array((table.cells if cells is None else cells)[:, run], np.float64, order="C")
        columns = [column for column in holes if column in self._normals]
        sizes = np.array([len(holes[column]) for column in columns], np.int64)
        rows = np.concatenate([np.zeros(0, np.int64), *(holes[column] for column in columns)])
        normals = np.array([self._normals[column] for column in columns], np.int64).repeat(sizes)
        spikes = [column for column in columns if isinstance(table.encodings[column], SpikeEncoding)]
        ends = dict(zip(columns, sizes.cumsum().tolist(), strict=True))

        def in_state(state: int) -> tuple[Floats, Floats, Floats]:
            joint = joints[state]
            density, shares, kept, starts = (
                joint.filter_seated(known, joint.draw.labels[:, run], MOST)
                if cells is None
                else joint.filter(known, None, MOST if columns else 0)
            )
            parts = forecast_parts(
                joint.normals, kept, starts, shares, rows, normals, (state + 0.5) / len(joints)
            )
            for column in spikes:
                own = parts[
                    slice(*np.searchsorted(parts[:, HOLE], [ends[column] - len(holes[column]), ends[column]]))
                ]
                switch = joint.factors[int(joint.numbers[self._normals[column]]) - 1][0].predictive
                own[:, 0] *= 1 - switch.cdf(np.zeros(1))[0, own[:, CLUSTER].astype(np.int64)]
            return density, shares, parts

        densities, shares, found = zip(*threaded(in_state, range(len(joints))), strict=True)
        weights = special.softmax(densities, axis=0)
        for weight, parts in zip(weights, found, strict=True):
            parts[:, 0] *= weight[rows[parts[:, HOLE].astype(np.int64)]]
        parts = np.concatenate(found)
        parts = parts[np.argsort(parts[:, HOLE], kind="stable")]
        starts = np.searchsorted(parts[:, HOLE], np.arange(len(rows) + 1))

        def source(column: int, some: Ints) -> Floats:
            spans = (joint.span(int(joint.draw.views[column])) for joint in joints)
            return np.hstack(
                [s[some, span] * w[some, None] for s, span, w in zip(shares, spans, weights, strict=True)]
            )

        for column, some in holes.items():
            if column in ends:
                own = starts[ends[column] - len(some) : ends[column] + 1]
                yield column, StudentForecast(table.encodings[column], parts[own[0] : own[-1]], own - own[0])
            else:
                yield column, ColumnForecast(table.encodings[column], self._tabulator, source, column, some)


def _components(joints: Sequence[Joint], number: int) -> Predictive:
    return join([joint.factors[number][0].predictive for joint in joints])
