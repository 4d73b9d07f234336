"""A chain's working state, and the exact moves that make a sweep."""

from typing import NamedTuple

import numpy as np

from paintbox.models.overlapping.experts import draw_experts, log_scores
from paintbox.models.overlapping.setting import Setting
from paintbox.models.overlapping.state import State, compact, spread, with_room
from paintbox.partitions.laws.urn import NO_BLOCKS
from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.samplers.overlapping.columns import update_columns
from paintbox.samplers.overlapping.learning import learn_laws
from paintbox.samplers.overlapping.rows import seat_rows
from paintbox.samplers.overlapping.state import Views
from paintbox.samplers.partitions.buffet import log_efpf, new_feature_rate

JUMPS = 1  # attempts by each column, in a sweep, to join or leave a view


class Newborn(NamedTuple):
    """A view that one column holds."""

    column: int
    parameters: Floats
    labels: Ints
    experts: Floats  # (clusters, the column's slots)


class Chain:
    def __init__(self, setting: Setting, state: State, rng: np.random.Generator) -> None:
        self.setting, self.problem, self.rng = setting, setting.problem, rng
        self.views = spread(self.problem.layout, state)
        self.parameters, self.buffet = state.row_parameters.copy(), state.buffet.copy()

    def state(self) -> State:
        return compact(self.problem.layout, self.views, self.parameters, self.buffet)

    def sweep(self) -> tuple[float, float]:
        """Make every move once. Returns the log likelihood without its constant, and the log prior."""
        self.renew_private_views()
        self.seat_rows()
        structure = self.learn()
        likelihood, experts = self.update_columns(JUMPS)
        return likelihood, structure + experts + log_efpf(
            self.buffet, self.holders[1:], len(self.problem.layout)
        )

    @property
    def holders(self) -> Ints:
        return np.asarray(self.views.members.sum(axis=1), dtype=np.int64)

    def seat_rows(self) -> float:
        """Returns the log probability of the choices made."""
        law, rows, total = self.setting.packed_law, self.views.labels.shape[1], 0.0
        for view in range(1, len(self.parameters)):
            columns, row = np.flatnonzero(self.views.members[view]), 0
            while row < rows:
                self.views = with_room(self.views, self.views.clusters[view])
                row, log_choices = seat_rows(
                    self.problem, self.views, view, columns, law, self.parameters[view], row, self.rng
                )
                total += log_choices
        return total

    def learn(self) -> float:
        law, priors = self.setting.packed_law, self.setting.buffet_priors
        return learn_laws(self.views, self.holders, law, self.parameters, priors, self.buffet, self.rng)

    def update_columns(self, jumps: int) -> tuple[float, float]:
        return update_columns(self.problem, self.views, self.holders, self.buffet, jumps, self.rng)

    def renew_private_views(self) -> None:
        """For each column, propose from the prior a replacement for all the views that it alone holds."""
        members, rng = self.views.members, self.rng
        private = self.holders == 1
        private[0] = False
        births = np.asarray(rng.poisson(new_feature_rate(self.buffet, members.shape[1]), members.shape[1]))
        kept, born = np.ones(len(members), dtype=bool), list[Newborn]()
        for column in np.flatnonzero(births + members[private].any(axis=0)).tolist():
            new = [self.newborn(column) for _ in range(births[column])]
            own = members[:, column] & private
            shared = self.totals(column, members[:, column] & ~private)
            before = self._log_likelihood(column, shared + self.totals(column, own))
            after = self._log_likelihood(column, shared + sum(view.experts[view.labels] for view in new))
            if after - before > -rng.standard_exponential():
                kept &= ~own
                born += new
        if born or not kept.all():
            self._replace(np.flatnonzero(kept), born)

    def newborn(self, column: int) -> Newborn:
        law, rng = self.setting.row_law, self.rng
        parameters = self.parameters[0] if law.shared else law._draw_parameters(1, rng)[0]
        labels = law._seat(parameters, NO_BLOCKS, self.views.labels.shape[1], rng)
        layout = self.problem.layout[column : column + 1]
        return Newborn(
            column, parameters, labels, draw_experts(layout, labels.max() + 1, self.problem.prior, rng)
        )

    def totals(self, column: int, chosen: Bools) -> Floats:
        """The sum of the chosen views' experts for a column, (rows, its slots)."""
        first, width, _ = self.problem.layout[column]
        views = np.flatnonzero(chosen)
        experts = self.views.experts[views[:, None], first : first + width, self.views.labels[views]]
        return np.asarray(experts.sum(axis=0))

    def _log_likelihood(self, column: int, totals: Floats) -> float:
        return float(log_scores(totals, self.problem.cells[column], self.problem.layout[column, -1]).sum())

    def _replace(self, kept: Ints, born: list[Newborn]) -> None:
        """The views are shuffled, so that the order in which moves visit them says nothing of their age."""
        sources = np.concatenate([kept, np.zeros(len(born), np.int64)])
        order = np.concatenate([[0], 1 + self.rng.permutation(len(sources) - 1)])
        roomy = with_room(self.views, max((len(view.experts) for view in born), default=0))
        self.views = views = Views(*(part[sources[order]] for part in roomy))
        self.parameters = self.parameters[sources[order]]
        for place, view in zip(np.argsort(order)[len(kept) :], born, strict=True):
            first, width, _ = self.problem.layout[view.column]
            views.members[place] = np.arange(views.members.shape[1]) == view.column
            views.labels[place], views.clusters[place] = view.labels, len(view.experts)
            views.experts[place, first : first + width, : len(view.experts)] = view.experts.T
            self.parameters[place] = view.parameters
