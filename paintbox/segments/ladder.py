"""A view's nested segmentations: the one that the gaps give, and those with fewer or more segments."""

import copy
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from paintbox.partitions.distances import variations_of_information
from paintbox.partitions.estimates import minimise_vi
from paintbox.partitions.labels import by_size, canonical, entropy, evenly_spaced
from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.segments.gaps import contrast
from paintbox.segments.links import Links
from paintbox.segments.merging import coarser, substantial, without_gaps
from paintbox.segments.shapes import Fences, Shapes, polished
from paintbox.segments.space import Space
from paintbox.segments.splitting import Cut, at_plain_gap, best_cut, halves
from paintbox.segments.voting import Ballot, Labels, sample
from paintbox.tables import EncodedTable
from paintbox.tables.suspicions import copies

MOST = 100  # segments that can be asked for
_JUDGED = 16  # draws whose clusters are merged
_JUDGED_CLUSTERS = 150  # in all of those draws: the more clusters a draw has, the fewer are judged
_SECOND_LOOK = 4  # times as many are judged where those differ on the number of segments
_VOTING_CELLS = 50_000_000  # rows x draws that give the probabilities
_LUMPED = 0.8  # of the draws' entropy
_TIE = 1e-9
_CUT_VOTERS = 200  # draws
_CUT_BY = 8  # draws that offer cuts
_AGREED_BY = 32  # draws whose consensus offers them too
_OF_A_CHAIN = 100  # draws that vote on the sample, when chains are compared


class Ladder:
    """The segmentations of one view, from its estimated `clusters` and each draw's clusters of all the rows."""

    def __init__(
        self,
        table: EncodedTable,
        columns: Ints,
        clusters: Ints,
        draws: Sequence[Labels],
        links: Links | None = None,
    ) -> None:
        self._links, self._places = (
            links,
            evenly_spaced(len(draws), max(_JUDGED, _VOTING_CELLS // len(clusters))),
        )
        self._all, self._draws = draws, [draws[place] for place in self._places]
        self._rows, weights = sample(clusters, None if links is None else links.rows)
        self._space = Space(table, columns, self._rows, weights)
        self._cloud = cloud = replace(self._space.cloud, links=links and links.among(self._rows))
        self._clusters = clusters[self._rows]
        # A row that was copied many times would pass for a group.
        informed = self._space.informed & ~copies(pd.DataFrame(table.cells[:, self._rows].T))
        fences = Fences.of(cloud, substantial(np.where(informed, self._clusters, -1)))
        self._usable = informed & ~fences.beyond(cloud.points)
        self._judged = self._judge()
        self._found = self._consensus()
        self._outliers: Bools | None = None

    @property
    def count(self) -> int:
        return int(self._found.max()) + 1

    def of_chain(self, places: range) -> "Ladder":
        """What the draws at these places give alone. It shares the points, and the draws that were merged."""
        alone = copy.copy(self)
        for answer in ("telling", "_natural", "on_sample"):
            vars(alone).pop(answer, None)
        middle = places[len(places) // 2]
        alone._draws = [self._all[place] for place in self._places if place in places] or [self._all[middle]]
        alone._judged = {place: merged for place, merged in self._judged.items() if place in places}
        alone._judged = alone._judged or {middle: self._merged(self._all[middle])}
        alone._found, alone._outliers = alone._consensus(), None
        return alone

    @cached_property
    def on_sample(self) -> tuple[Ints, Floats]:
        """The labels of the rows on which gaps are judged, and the share of the table that each stands for."""
        parts, weights = [(self._rows, self._cloud.points)], self._cloud.weights
        votes = self._vote(self._found, _spaced(self._draws, _OF_A_CHAIN), parts)
        return votes.argmax(axis=1), weights / weights.sum()

    @cached_property
    def telling(self) -> tuple[float, float]:
        """How much the segments say about the view's columns; then, to break ties, how much two halves would."""
        sizes = np.bincount(self._found[self._found >= 0], self._cloud.weights[self._found >= 0])
        said = float(special.entr(sizes / sizes.sum()).sum())
        halved = halves(self._cloud, np.ones(len(self._rows), np.bool_), self._space.own_dimensions)
        return said * self._space.explained(self._found), self._space.explained(halved)

    @property
    def outliers(self) -> Bools:
        if self._outliers is None:
            for _ in self._chunks():
                pass
        assert self._outliers is not None
        return self._outliers

    def _chunks(self) -> Iterator[tuple[slice, Floats]]:
        """All rows as points. Those are slow to make, so the first pass over them also finds the outliers."""
        if self._outliers is not None:
            yield from self._space.chunks()
            return
        fences, beyond = Fences.of(self._cloud, self._found), []
        for part, points in self._space.chunks():
            beyond.append(fences.beyond(points))
            yield part, points
        self._outliers = np.concatenate(beyond)

    def at(self, count: int, others: Callable[[], Sequence[Labels]]) -> tuple[Ints, Floats]:
        """All rows' labels and probabilities, for so many segments. `others` gives other views' segments."""
        return self._finished(*next(self._from(count, others)))

    def nested(self, most: int, others: Callable[[], Sequence[Labels]]) -> list[Ints]:
        """All rows' labels, for each number of segments up to `most`."""
        return [by_size(labels) for labels, _ in itertools.islice(self._from(1, others), most)]

    def separation(self, labels: Ints) -> float:
        """The distance between the two nearest of these segments, in standard deviations within them."""
        groups = [np.flatnonzero(self._usable & (labels[self._rows] == k)) for k in range(labels.max() + 1)]
        covariance = Shapes.of(self._cloud, canonical(labels[self._rows])).covariance
        pairs = itertools.combinations(filter(len, groups), 2)
        return min((contrast(self._cloud, *pair, covariance).distance for pair in pairs), default=np.nan)

    def _from(self, fewest: int, others: Callable[[], Sequence[Labels]]) -> Iterator[tuple[Ints, Floats]]:
        """Segmentations with one more segment each."""
        labels, probabilities = self._natural
        for coarse in coarser(self._cloud, self._found)[fewest - 1 : -1] if fewest < self.count else ():
            parents = _parents(self._found, coarse)
            yield parents[labels], probabilities @ np.eye(coarse.max() + 1)[parents]
        if fewest <= self.count:
            yield labels, probabilities
        yield from itertools.islice(self._splits(others()), max(0, fewest - self.count - 1), None)

    def _finished(self, labels: Ints, probabilities: Floats) -> tuple[Ints, Floats]:
        if probabilities.shape[1] != self.count:
            # Nesting fixes the labels, and near a border another segment can then be likelier. Make it a tie.
            own = np.maximum(probabilities[np.arange(len(labels)), labels], _TIE)
            probabilities = np.minimum(probabilities, own[:, None] * (1 - _TIE))
            probabilities[np.arange(len(labels)), labels] = own
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        ranked = by_size(labels)
        return ranked, probabilities[:, _parents(ranked, labels)]

    def _judge(self) -> dict[int, Ints]:
        """Merge the clusters of each of several draws. The results are under the draws' places."""
        most = int(np.clip(_JUDGED_CLUSTERS // (self._clusters.max() + 1), _JUDGED // 4, _JUDGED))
        places = self._places[evenly_spaced(len(self._places), _SECOND_LOOK * most)].tolist()
        merged = {place: self._merged(self._all[place]) for place in places[:: -(-len(places) // most)]}
        if np.ptp(np.max(list(merged.values()), axis=1)):  # so few would settle a disputed gap by chance
            merged |= {place: self._merged(self._all[place]) for place in places if place not in merged}
        return merged

    def _consensus(self) -> Ints:
        """The partition that is nearest to the merged draws."""
        cloud, merged = self._cloud, list(self._judged.values())
        count = int(np.max(merged)) + 1
        agreed = minimise_vi(merged, most=count)
        if cloud.links is not None and entropy(agreed) < _LUMPED * np.median(list(map(entropy, merged))):
            # Known classes that overlap. Nearest to all draws is then one lump, and the known rows alone.
            agreed = min(merged, key=lambda one: variations_of_information(np.array(merged), one).sum())
        found = substantial(np.where(self._usable, agreed, -1))
        # A cluster that lay across a gap went to one side whole. And rows on which the draws disagree can come
        # out as a group of their own, with no gap around it.
        found = found if cloud.overlapping else substantial(polished(cloud, found))
        found = without_gaps(cloud, self._as_known(found))
        if found.max() == 0 and not cloud.overlapping:
            found = at_plain_gap(cloud, found, self._space.own_dimensions)
        return self._as_known(found)

    def _as_known(self, found: Ints) -> Ints:
        cloud = self._cloud
        if cloud.links is None:
            return found
        return cloud.links.placed(
            found, special.log_softmax(Shapes.of(cloud, found).log_odds(cloud.points), 1)
        )

    def _merged(self, draw: Labels) -> Ints:
        """A draw's clusters without gaps between them, with each stray in the nearest."""
        cloud = self._cloud
        labels = without_gaps(cloud, self._groups(draw))
        return np.where(labels < 0, Shapes.of(cloud, labels).log_odds(cloud.points).argmax(1), labels)

    def _groups(self, labels: Labels) -> Ints:
        return substantial(np.where(self._usable, labels[self._rows].astype(np.int64), -1))

    @cached_property
    def _natural(self) -> tuple[Ints, Floats]:
        probabilities = self._vote(self._found, self._draws)
        if self._links is not None:
            homes = self._found[np.searchsorted(self._rows, self._links.rows)]
            probabilities = self._links.pinned(probabilities, homes)
        return _each_used(probabilities, self._rows, self._found), probabilities

    def _vote(
        self,
        groups: Ints,
        draws: Sequence[Labels],
        parts: Iterable[tuple[Ints | slice, Floats]] | None = None,
    ) -> Floats:
        """Each row's probability of each of the sample's `groups`, averaged over the draws.

        `parts` holds the sample's rows with their points; by default, all rows are taken.
        """
        if groups.max() == 0:
            return np.ones((len(draws[0] if parts is None else groups), 1))
        ballot, found = Ballot(self._cloud, groups), []
        plans = [ballot.plan(draw[self._rows], int(draw.max()) + 1) for draw in draws]
        for part, points in self._chunks() if parts is None else parts:
            votes, places = (
                np.zeros((len(points), len(ballot.choices)), dtype=np.int32),
                np.arange(len(points)),
            )
            for draw, plan in zip(draws, plans, strict=True):
                votes[places, plan[draw[part]]] += 1
            found.append(ballot.count(points, votes) / len(draws))
        return np.concatenate(found)

    def _splits(self, others: Sequence[Labels]) -> Iterator[tuple[Ints, Floats]]:
        """Cut one segment after another, where a cut gains most."""
        labels, probabilities = self._natural[0].copy(), self._natural[1]
        offers = [self._groups(draw) for draw in _spaced(self._draws, _CUT_BY)]
        voters = np.array([draw[self._rows] for draw in _spaced(self._draws, _AGREED_BY)])
        agreed = substantial(np.where(self._usable, minimise_vi(voters, most=int(voters.max()) + 1), -1))
        shared = [agreed, *map(self._groups, others)]
        cuts: dict[int, Cut] = {}
        for new in itertools.count(self.count):
            for segment in set(range(new)) - set(cuts):
                inside = labels[self._rows] == segment
                inside = inside & self._usable if (inside & self._usable).sum() > 1 else inside
                cuts[segment] = best_cut(self._cloud, inside, shared, offers, self._space.own_dimensions)
            segment = max(sorted(cuts), key=lambda segment: cuts[segment].gain)
            sides = cuts.pop(segment).sides
            shares = self._vote(sides, _spaced(self._draws, _CUT_VOTERS))
            shares = shares if self._links is None else self._links.pinned(shares)
            cut = labels == segment
            labels[cut & (_each_used(shares, self._rows, sides, cut) == 1)] = new
            probabilities = np.column_stack([probabilities, probabilities[:, segment] * shares[:, 1]])
            probabilities[:, segment] *= shares[:, 0]
            yield labels, probabilities


def _spaced(draws: Sequence[Labels], most: int) -> list[Labels]:
    return [draws[number] for number in evenly_spaced(len(draws), most)]


def _parents(fine: Ints, coarse: Ints) -> Ints:
    """For each group of `fine`, the one of `coarse` that holds it."""
    parents = np.zeros(int(fine.max()) + 1, dtype=np.int64)
    parents[fine[fine >= 0]] = coarse[fine >= 0]
    return parents


def _each_used(probabilities: Floats, rows: Ints, groups: Ints, among: Bools | None = None) -> Ints:
    """The likeliest labels; but a group that is likeliest for no row keeps its own `rows` of the sample."""
    labels: Ints = probabilities.argmax(axis=1)
    count = probabilities.shape[1]
    while len(unused := np.setdiff1d(np.arange(count), labels if among is None else labels[among])):
        labels[rows[groups == unused[0]]] = unused[0]
    return labels
