"""The distribution of a new row given one draw: a mixture over the product of the views' clusters.

It factorises over groups of views that share no column. A group's product is summed in full where it is small,
and otherwise by importance sampling, from each row's conditionals along a short Gibbs run.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse, special

from paintbox.core.questions.predictor import seating_left_out
from paintbox.core.questions.sampled import Weighed, resample
from paintbox.families.predictives import Values
from paintbox.models.overlapping.experts import draw_cells, draw_experts, log_scores
from paintbox.models.overlapping.state import State, slots_of
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.samplers.arrays import Bools, Floats, Ints, Labels
from paintbox.samplers.overlapping.state import LEVELS, WIDTH, Problem

MOST_ENUMERATED = 512
PARTICLES = 32
_HEATS = (0.3, 1.0, 1.0, 1.0)  # of the Gibbs passes; the last two make the proposal
_TILE = 1 << 21  # numbers held at once


class Mixture:
    """One draw. Each view has a last, new cluster, whose experts are one draw from the prior."""

    def __init__(self, problem: Problem, law: GibbsLaw, state: State, rng: np.random.Generator) -> None:
        self.layout, self.members, self.state, self.law = problem.layout, state.members, state, law
        self.slots = [np.flatnonzero(mask) for mask in slots_of(self.layout, state.members)]
        ends = np.cumsum(state.clusters * [len(slots) for slots in self.slots])
        self.experts = [
            flat.reshape(len(slots), -1).T
            for slots, flat in zip(self.slots, np.split(state.experts, ends[:-1].tolist()), strict=True)
        ]
        self.log_weights = [np.zeros(1)]
        for view in range(1, len(self.members)):
            new = draw_experts(self.layout[self.members[view]], 1, problem.prior, rng)
            self.experts[view] = np.vstack([self.experts[view], new])
            self.log_weights.append(
                law._log_seating(np.bincount(state.labels[view]), state.row_parameters[view])
            )

    def totals(self, column: int, choices: Ints) -> Floats:
        """A column's summed experts, for clusters of shape (..., views)."""
        first, width, _ = self.layout[column]
        totals = np.zeros((*choices.shape[:-1], width))
        for view in np.flatnonzero(self.members[:, column]):
            place = np.searchsorted(self.slots[view], first)
            totals += self.experts[view][:, place : place + width][choices[..., view]]
        return totals

    def own(self, rows: Ints) -> Ints:
        """The clusters of these rows of the fitted table, (rows, views)."""
        return self.state.labels.T[rows].astype(np.int64)

    def draw(self, column: int, choices: Ints, rng: np.random.Generator) -> Floats:
        return draw_cells(self.totals(column, choices), self.layout[column, LEVELS], rng)

    def weigh(self, cells: Values, count: int, rng: np.random.Generator, *, own: bool = False) -> Weighed:
        """For cells (columns, rows). If they are the table's `own`, each row first leaves its clusters.

        A row's own clusters are then always among the terms summed. That makes the inverse of the result, and not
        the result, unbiased over the posterior, which is what leave-one-out importance weights need.
        """
        rows = cells.shape[1]
        found = Weighed(np.zeros(rows), np.zeros(rows), np.zeros((rows, count, len(self.members)), np.int64))
        priors = [self._seating(view, rows, own, kept=own) for view in range(len(self.members))]
        for views, _, tile, choices, scores, exact in self._terms(cells, priors, count, own, rng):
            total, weights = special.logsumexp(scores, axis=1), special.softmax(scores, axis=1)
            found.log_density[tile] += total
            found.variance[tile] += 0 if exact else (weights**2).sum(axis=1) - 1 / scores.shape[1]
            picked = resample(weights, count, rng)[..., None]
            found.choices[tile, :, views] = np.take_along_axis(choices, picked, axis=1)
        return found

    def cells_left_out(self, cells: Values, rng: np.random.Generator) -> Floats:
        """The log density of each of the table's cells given the rest of its row, whose clusters are summed out.

        A cluster of that row alone is dropped, since its experts fit any value that the row has.
        """
        found = np.zeros(cells.shape)
        priors = [self._seating(view, cells.shape[1], True, kept=False) for view in range(len(self.members))]
        for views, columns, tile, choices, scores, _ in self._terms(cells, priors, 1, False, rng):
            clusters = np.zeros((*choices.shape[:2], len(self.members)), np.int64)
            clusters[..., views], total = choices, special.logsumexp(scores, axis=1)
            for at in np.flatnonzero(columns).tolist():
                own = log_scores(self.totals(at, clusters), cells[at, tile, None], self.layout[at, LEVELS])
                found[at, tile] = total - special.logsumexp(scores - own, axis=1)
        return found

    def _terms(
        self, cells: Values, priors: list[Floats], count: int, own: bool, rng: np.random.Generator
    ) -> Iterator[tuple[Ints, Bools, slice, Ints, Floats, bool]]:
        """A group's views and columns, a run of rows, their clusters and log terms, and whether those are all."""
        for views, columns in self._groups(np.asarray(~np.isnan(cells).all(axis=1))):
            sizes = [len(self.experts[view]) for view in views]
            exact = math.prod(sizes) <= MOST_ENUMERATED
            particles = math.prod(sizes) if exact else max(PARTICLES, count)
            step = max(1, _TILE // (max(particles, *sizes) * max(1, self.layout[columns, WIDTH].sum())))
            for tile in (slice(start, start + step) for start in range(0, cells.shape[1], step)):
                part, seating = cells[:, tile], [priors[view][tile] for view in views]
                if exact:
                    choices, proposal = np.indices(sizes).reshape(len(sizes), -1).T[None], np.zeros(1)
                else:
                    first = self.state.labels[views, tile] if own else None
                    choices, proposal = self._propose(views, columns, part, seating, particles, first, rng)
                scores = self._score(columns, self._sum(views, columns, choices), part) - proposal
                for place, prior in enumerate(seating):
                    scores += np.take_along_axis(prior, choices[..., place], axis=1)
                yield views, columns, tile, choices, scores, exact

    def _seating(self, view: int, rows: int, own: bool, *, kept: bool) -> Floats:
        if own and view > 0:
            labels, parameters = self.state.labels[view], self.state.row_parameters[view]
            counts = np.bincount(labels)
            seating, alone = seating_left_out(self.law, counts, parameters), np.flatnonzero(counts == 1)
            if kept:  # for a row alone in its cluster, that is the new one, as in Neal's (2000) algorithm 8.
                seating[alone, alone], seating[alone, -1] = seating[alone, -1], -np.inf
            return np.asarray(seating[labels])
        return np.broadcast_to(self.log_weights[view], (rows, len(self.log_weights[view])))

    def _groups(self, seen: Bools) -> Iterator[tuple[Ints, Bools]]:
        """Views that observed columns link, each group led by the background; and those columns."""
        from scipy.sparse.csgraph import connected_components

        held = self.members[1:] & seen
        count, groups = connected_components(held.astype(np.float32) @ held.T, directed=False)
        for views in (np.flatnonzero(groups == group) for group in range(count)):
            yield np.concatenate([[0], views + 1]), np.asarray(held[views].any(axis=0))
        yield np.zeros(1, np.int64), seen & ~held.any(axis=0)

    def _within(self, view: int, columns: Bools) -> tuple[Ints, Floats]:
        """Where a view's slots lie among those of these columns, and its experts for them."""
        chosen = slots_of(self.layout, columns)
        inside = chosen[self.slots[view]]
        return (chosen.cumsum() - 1)[self.slots[view][inside]], self.experts[view][:, inside]

    def _sum(self, views: Ints, columns: Bools, choices: Ints) -> Floats:
        """Summed experts, (rows, particles, the columns' slots)."""
        starts = np.cumsum([0] + [len(self.experts[view]) for view in views])
        table = np.zeros((starts[-1], self.layout[columns, WIDTH].sum()))
        for place, view in enumerate(views):
            slots, experts = self._within(view, columns)
            table[starts[place] : starts[place + 1], slots] = experts
        picks = (choices + starts[:-1]).ravel()
        parts = np.ones(len(picks)), picks, np.arange(0, len(picks) + 1, len(views))
        chosen = sparse.csr_array(parts, shape=(len(picks) // len(views), len(table)))
        return np.asarray(chosen @ table).reshape(*choices.shape[:2], table.shape[1])

    def _score(self, columns: Bools, totals: Floats, cells: Values) -> Floats:
        """The log likelihood of each row's cells in these columns, (rows, particles)."""
        _, widths, levels = self.layout[columns].T
        values, scores = cells[columns].T[:, None], np.zeros((cells.shape[1], totals.shape[1]))
        for kind in np.unique(levels):
            alike = levels == kind
            part = totals if alike.all() else totals[..., np.repeat(alike, widths)]
            scores += log_scores(
                part.reshape(*part.shape[:2], alike.sum(), -1), values[..., alike], kind
            ).sum(axis=2)
        return scores

    def _propose(
        self,
        views: Ints,
        columns: Bools,
        cells: Values,
        seating: list[Floats],
        particles: int,
        first: Labels | None,
        rng: np.random.Generator,
    ) -> tuple[Ints, Floats]:
        """Clusters (rows, particles, views), and the log of their probability times the number of particles.

        With `first`, (views, rows), that is the first particle, and the others are independent of it.
        """
        parts = [self._within(view, columns) for view in views]
        # Until a view's cluster is first drawn, its average expert stands in.
        current = [np.exp(prior) @ experts for prior, (_, experts) in zip(seating, parts, strict=True)]
        totals = np.zeros((cells.shape[1], self.layout[columns, WIDTH].sum()))
        for (slots, _), own in zip(parts, current, strict=True):
            totals[:, slots] += own
        guard = min(0.1, 0.5 / len(views))  # the prior's share, which bounds the weights
        chances = [guard * np.exp(prior) for prior in seating]
        real = np.repeat(self.layout[columns, LEVELS] == 0, self.layout[columns, WIDTH])
        precision = real & (real.cumsum() % 2 == 1)
        floor = np.where(precision, parts[0][1][0], -np.inf)  # rounding must not take away the background
        for number, heat in enumerate(_HEATS):
            for place in range(1, len(views)):
                slots, experts = parts[place]
                rest = np.maximum(totals[:, slots] - current[place], floor[slots])
                scores = self._score(columns & self.members[views[place]], rest[:, None] + experts, cells)
                weights = special.softmax(heat * scores + seating[place], axis=1)
                current[place] = experts[resample(weights, 1, rng)[:, 0]]
                totals[:, slots] = rest + current[place]
                if number >= len(_HEATS) - 2:
                    chances[place] += (1 - guard) / 2 * weights
        chances[0] = np.ones_like(chances[0])
        if first is None:
            choices = [resample(chance, particles, rng) for chance in chances]
        else:
            others = (resample(chance.repeat(particles - 1, axis=0), 1, rng) for chance in chances)
            choices = [
                np.column_stack([own, rest.reshape(len(own), -1)])
                for own, rest in zip(first, others, strict=True)
            ]
        logs = [
            np.log(np.take_along_axis(p, picks, axis=1)) for p, picks in zip(chances, choices, strict=True)
        ]
        return np.stack(choices, axis=2), np.sum(logs, axis=0) + math.log(particles)
