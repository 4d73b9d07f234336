"""A fit's segments: which view's are the most telling, and which clusters each draw gives them."""

import copy
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from paintbox.core.questions.conditions import check_view
from paintbox.core.summaries.wording import counted
from paintbox.models.crosscat import membership
from paintbox.models.crosscat.estimate import PointEstimate, matching_view
from paintbox.models.crosscat.state import Draw
from paintbox.options import check_count
from paintbox.partitions.distances import adjusted_rand_index
from paintbox.samplers.arrays import Floats, Ints
from paintbox.segments import choosing
from paintbox.segments.chosen import Chosen
from paintbox.segments.errors import share_errors
from paintbox.segments.ladder import MOST, Ladder
from paintbox.segments.links import Links
from paintbox.segments.placing import STATES, Placer, Seating
from paintbox.segments.result import Segments
from paintbox.segments.seen import Seen
from paintbox.tables import EncodedTable
from paintbox.tables.rules.restated import unrepeated

_VIEWS = 12  # the largest that have clusters compete to be the most telling, with the largest that has none
_DESCRIBED = 3


class Agreement(NamedTuple):
    """How one chain's own segments compare with those of all chains."""

    grouped: bool  # whether it finds any groups
    leading: float  # the adjusted Rand index in the most telling view; 0 if the chain would choose another
    others: tuple[float, ...]  # that of each other view


class Segmenter:
    """Works out each view's segments when they are first asked for."""

    def __init__(
        self, table: EncodedTable, kept: list[list[Draw]], estimate: PointEstimate, links: Links | None = None
    ) -> None:
        self._table, self._seen, self._links = table, Seen(table, table), links
        self._unrepeated = unrepeated(table)
        self._kept = kept
        self._estimate = estimate
        self._ladders: dict[int, Ladder] = {}
        self._chains_ladders: dict[int, list[Ladder]] = {}
        self._nested: dict[tuple[int, int, bool], tuple[pd.DataFrame, list[Ints]]] = {}
        self._seats: Callable[[int], membership.States] = _no_seats
        self.chosen: Chosen | None = None

    def for_fit(
        self,
        table: EncodedTable,
        seen: Seen,
        seats: Callable[[int], membership.States],
        chosen: Chosen | None,
    ) -> "Segmenter":
        """With a fit's own table, its way to read and seat new rows, and the segments that its user has `chosen`. The work done is shared."""
        own = copy.copy(self)
        own._table, own._seen, own._seats, own.chosen = table, seen, seats, chosen
        return own

    @cached_property
    def groupings(self) -> list[Segments]:
        """The segments of the most telling few views, of those that have two or more."""
        grouped = [view for view in self._ranked if self.count(view) > 1]
        if self.chosen is None:
            return [self.segments(view=view) for view in grouped[:_DESCRIBED]]
        first = self.segments()
        others = [self.segments(view=view) for view in grouped[:_DESCRIBED] if view != first.view]
        return [first, *others][:_DESCRIBED] if self.chosen.count > 1 else []

    @property
    def headline(self) -> str:
        count = self.count(self._ranked[0])
        if self.chosen is not None:
            return f"{counted(self.chosen.count, 'segment')}, as chosen"
        if self.undecided:
            return f"{count} segments, if any" if count > 1 else "groups undecided"
        return f"{count} segments" if count > 1 else "no groups"

    @property
    def undecided(self) -> bool:
        """Whether the chains differ on there being any groups."""
        return any(chain.grouped != (self.count(self._ranked[0]) > 1) for chain in self.agreements)

    @cached_property
    def agreements(self) -> list[Agreement]:
        found, first = [], self._ranked[0]
        for chain in range(len(self._kept)):
            own = {view: self._by_chain(view)[chain] for view in self._ranked}
            scores = {
                view: adjusted_rand_index(ladder.on_sample[0], self._ladder(view).on_sample[0])
                for view, ladder in own.items()
            }
            grouped = [view for view in own if own[view].count > 1]
            if max(grouped, key=lambda view: own[view].telling, default=first) != first:
                scores[first] = 0.0
            found.append(Agreement(bool(grouped), scores.pop(first), tuple(scores.values())))
        return found

    @property
    def share_error(self) -> float:
        """The largest Monte Carlo error of a segment's share, in any view."""
        errors = [
            share_errors(*self._ladder(view).on_sample, [own.on_sample[0] for own in self._by_chain(view)])
            for view in self._ranked
        ]
        return float(np.concatenate(errors).max())

    def count(self, view: int) -> int:
        return self._ladder(view).count

    def segments(self, k: int | None = None, view: int | None = None, weights: object = None) -> Segments:
        k, chosen = None if k is None else self._check_count("k", k), self.chosen
        home, others = self._home(view)
        if chosen is not None and k in (None, chosen.count) and home == self._home(None)[0]:
            k, others = chosen.count, self._home(None)[1]
        else:
            ladder = self._ladder(home)
            labels, probabilities = ladder.at(ladder.count if k is None else k, others)
            chosen = Chosen(
                self._estimate.columns(home), labels, probabilities, ladder.outliers, self._names(labels)
            )
        by_chain, seatings = partial(self._each_chain, home, k, others), partial(self._seatings, home)
        return Segments(self._table, self._seen, home, chosen, by_chain, seatings, weights)

    def carried(self, chosen: Chosen) -> Chosen:
        """Segments that were chosen for the table's first rows, with the later rows assigned to them."""
        old, inner = len(chosen.labels), self._seen.inner
        placer = Placer(inner, chosen, self._seatings(self._view_of(chosen)))
        probabilities, outliers = placer.place_cells(inner.cells[:, old:].astype(np.float64))
        if self._links is not None:  # a row of a known class goes where the class is
            homes = dict(zip(self._links.nodes[:old].tolist(), chosen.labels.tolist(), strict=True))
            for row, node in enumerate(self._links.nodes[old:].tolist()):
                if node >= 0 and node in homes:
                    probabilities[row] = np.arange(chosen.count) == homes[node]
        return chosen.with_rows(probabilities, outliers)

    def segmentations(self, most: int, view: int | None) -> tuple[pd.DataFrame, list[Ints]]:
        """The table to choose from, and the labels behind each of its lines."""
        most, (home, others) = min(check_count("most", most), len(self._table.frame)), self._home(view)
        if (key := (self._check_count("most", most), home, view is None)) not in self._nested:
            ladder = self._ladder(home)
            nested = ladder.nested(most, others)
            chains = self._by_chain(home) if len(self._kept) > 1 else []
            by_chain = [copy.copy(own).nested(most, others) for own in chains]
            separations = [ladder.separation(labels) for labels in nested]
            self._nested[key] = choosing.tabulate(nested, by_chain, separations, ladder.count), nested
        return self._nested[key]

    def _names(self, labels: Ints) -> tuple[str, ...]:
        if self._links is None:
            return ()
        if self._links.barred(labels).diagonal().any():
            raise ValueError(
                f"different= and labels= keep apart more rows than {counted(int(labels.max()) + 1, 'segment')} of these"
                " can. Ask for more, or leave the number out."
            )
        return self._links.names_of(labels)

    def _check_count(self, option: str, count: int) -> int:
        rows = len(self._table.frame)
        if (count := check_count(option, count)) > min(rows, MOST):
            limit = f"the table has only {rows} rows" if rows <= MOST else f"the most is {MOST}"
            raise ValueError(
                f"There cannot be {count:,} segments: {limit}. Ask for fewer, or leave {option} out."
            )
        return count

    def _home(self, view: int | None) -> tuple[int, Callable[[], list[Ints]]]:
        """The view to segment, and what gives the other views' segments."""
        if view is not None:
            return check_view(view, self._estimate.clusters.shape[1]), list
        home = self._ranked[0] if self.chosen is None else self._view_of(self.chosen)
        return home, partial(self._others, home)

    def _view_of(self, chosen: Chosen) -> int:
        return int(np.bincount(self._estimate.views[chosen.columns]).argmax())

    def _seatings(self, view: int) -> Iterator[Seating]:
        columns = np.flatnonzero(self._estimate.views == view)
        for draw, seat in self._seats(STATES):
            own = matching_view(draw, columns)
            yield draw.labels[own], partial(_seated, seat, own)

    def _others(self, view: int) -> list[Ints]:
        """Other views' segments, which offer cuts unless the view was asked for by number."""
        rest = [self._ladder(other) for other in self._ranked if other != view]
        return [other.at(other.count, list)[0] for other in rest if other.count > 1]

    def _each_chain(
        self, view: int, k: int | None, others: Callable[[], list[Ints]]
    ) -> Iterator[tuple[Ints, Floats]]:
        for own in map(
            copy.copy, self._by_chain(view)
        ):  # or each would keep its answer, as long as the table
            yield own.at(own.count if k is None else k, others)

    def _by_chain(self, view: int) -> list[Ladder]:
        if view not in self._chains_ladders:
            ladder, length = self._ladder(view), len(self._kept[0])
            places = [range(chain * length, (chain + 1) * length) for chain in range(len(self._kept))]
            self._chains_ladders[view] = list(map(ladder.of_chain, places)) if len(places) > 1 else [ladder]
        return self._chains_ladders[view]

    @cached_property
    def _ranked(self) -> list[int]:
        clustered = self._estimate.clusters.any(axis=0)
        views = np.flatnonzero(clustered)[:_VIEWS].tolist() + np.flatnonzero(~clustered)[:1].tolist()
        return sorted(views, key=lambda view: self._ladder(view).telling, reverse=True)

    def _ladder(self, view: int) -> Ladder:
        if view not in self._ladders:
            columns = np.flatnonzero(self._estimate.views == view)
            draws = [draw.labels[matching_view(draw, columns)] for chain in self._kept for draw in chain]
            table, columns = self._unrepeated.table, self._unrepeated.positions(self._estimate.columns(view))
            self._ladders[view] = Ladder(table, columns, self._estimate.clusters[:, view], draws, self._links)
        return self._ladders[view]


def _seated(seat: membership.Seats, view: int, cells: Floats) -> Floats:
    return seat(cells)(view)


def _no_seats(states: int) -> membership.States:
    return ()
