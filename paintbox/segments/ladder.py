"""A view's nested segmentations: the one that the gaps give, and those with fewer or more segments."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special

from paintbox.partitions.estimates import minimise_vi
from paintbox.partitions.labels import by_size, evenly_spaced
from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.segments.merging import coarser, substantial, without_gaps
from paintbox.segments.shapes import Fences, Shapes, polished
from paintbox.segments.space import Space
from paintbox.segments.splitting import Cut, at_plain_gap, best_cut, halves
from paintbox.tables import EncodedTable

Labels: TypeAlias = NDArray[np.integer]

MOST = 100  # segments that can be asked for
_SAMPLE = 3_000  # rows on which gaps are judged
_JUDGED = 16  # draws whose clusters are merged
_JUDGED_CLUSTERS = 150  # in all of those draws: the more clusters a draw has, the fewer are judged
_SECOND_LOOK = 4  # times as many are judged where those differ on the number of segments
_VOTING_CELLS = 50_000_000  # rows x draws that give the probabilities
_TIE = 1e-9
_STRADDLE = 0.25  # of a cluster's rows in one segment, that another must have to share it
_CUT_BY = 8  # draws that offer cuts
_OF_A_CHAIN = 100  # draws that vote on the sample, when chains are compared


class Ladder:
    """The segmentations of one view, from its estimated `clusters` and each draw's clusters of all the rows."""

    def __init__(self, table: EncodedTable, columns: Ints, clusters: Ints, draws: Sequence[Labels]) -> None:
        self._places = evenly_spaced(len(draws), max(_JUDGED, _VOTING_CELLS // len(clusters)))
        self._all, self._draws = draws, [draws[place] for place in self._places]
        self._rows, weights = _sample(clusters)
        self._space = Space(table, columns, self._rows, weights)
        self._cloud = cloud = self._space.cloud
        self._clusters = clusters[self._rows]
        informed = self._space.informed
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
        entropy = float(special.entr(sizes / sizes.sum()).sum())
        halved = halves(self._cloud, np.ones(len(self._rows), np.bool_), self._space.own_dimensions)
        return entropy * self._space.explained(self._found), self._space.explained(halved)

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
        labels, probabilities = self._natural
        if count < self.count:
            parents = _parents(self._found, coarser(self._cloud, self._found)[count - 1])
            labels, probabilities = parents[labels], probabilities @ np.eye(count)[parents]
        elif count > self.count:
            labels, probabilities = self._split(count, others())
        if count != self.count:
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
        found = substantial(np.where(self._usable, minimise_vi(merged, most=count), -1))
        # A cluster that lay across a gap went to one side whole. And rows on which the draws disagree can come
        # out as a group of their own, with no gap around it.
        found = without_gaps(cloud, substantial(polished(cloud, found)))
        return found if found.max() > 0 else at_plain_gap(cloud, found, self._space.own_dimensions)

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
        return _each_used(probabilities, self._rows, self._found), probabilities

    def _vote(
        self,
        groups: Ints,
        draws: Sequence[Labels],
        parts: Iterable[tuple[Ints | slice, Floats]] | None = None,
    ) -> Floats:
        """Each row's probability of each of the sample's `groups`, averaged over the draws.

        `parts` holds the sample's rows with their points; by default, all rows are taken.

        A draw's cluster goes to the group that holds most of it. If it straddles groups, holds most of several,
        or is a few strays, then the draw leaves the choice open, and the row's own values decide.
        """
        count, rows = int(groups.max()) + 1, len(draws[0] if parts is None else groups)
        if count == 1:
            return np.ones((rows, 1))
        shapes, kept = Shapes.of(self._cloud, groups), groups >= 0
        choices: dict[bytes, int] = {}  # the sets of groups that some cluster may go to
        plans = []
        for draw in draws:
            own, width = draw[self._rows].astype(np.int64), int(draw.max()) + 1
            overlaps = np.bincount(own[kept] * count + groups[kept], self._cloud.weights[kept], width * count)
            overlaps = overlaps.reshape(width, count)
            allowed = (overlaps > shapes.sizes / 2) | (
                overlaps >= _STRADDLE * overlaps.max(axis=1, keepdims=True)
            )
            allowed[~np.isin(np.arange(width), own[substantial(np.where(kept, own, -1)) >= 0])] = True
            plans.append(np.array([choices.setdefault(row.tobytes(), len(choices)) for row in allowed]))
        probabilities, done = np.zeros((rows, count)), 0
        for part, points in self._chunks() if parts is None else parts:
            odds, places = shapes.log_odds(points), np.arange(len(points))
            votes = np.zeros((len(points), len(choices)), dtype=np.int32)
            for draw, plan in zip(draws, plans, strict=True):
                votes[places, plan[draw[part]]] += 1
            for choice, number in choices.items():
                voters, among = np.flatnonzero(votes[:, number]), np.frombuffer(choice, dtype=np.bool_)
                shares = special.softmax(np.where(among, odds[voters], -np.inf), axis=1)
                probabilities[done + voters] += votes[voters, number, None] * shares
            done += len(points)
        return probabilities / len(draws)

    def _split(self, count: int, others: Sequence[Labels]) -> tuple[Ints, Floats]:
        """Cut one segment after another, where a cut gains most."""
        labels, probabilities = self._natural[0].copy(), self._natural[1]
        offers = [self._groups(draw) for draw in (*_spaced(self._draws, _CUT_BY), *others)]
        cuts: dict[int, Cut] = {}
        for new in range(self.count, count):
            for segment in set(range(new)) - set(cuts):
                inside = labels[self._rows] == segment
                inside = inside & self._usable if (inside & self._usable).sum() > 1 else inside
                cuts[segment] = best_cut(self._cloud, inside, offers, self._space.own_dimensions)
            segment = max(sorted(cuts), key=lambda segment: cuts[segment].gain)
            sides = cuts.pop(segment).sides
            shares = self._vote(sides, self._draws)
            labels[(labels == segment) & (_each_used(shares, self._rows, sides, labels == segment) == 1)] = (
                new
            )
            probabilities = np.column_stack([probabilities, probabilities[:, segment] * shares[:, 1]])
            probabilities[:, segment] *= shares[:, 0]
        return labels, probabilities


def _sample(clusters: Ints) -> tuple[Ints, Floats]:
    """Rows, and how many each stands for. Small clusters are taken whole, so that none is missed."""
    sizes = np.bincount(clusters)
    taken = np.minimum(sizes, np.ceil(_SAMPLE * np.maximum(sizes / len(clusters), 0.25 / len(sizes))))
    shuffled = np.random.default_rng(0).permutation(len(clusters))
    order = shuffled[np.argsort(clusters[shuffled], kind="stable")]
    places = np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)
    rows = np.sort(order[places < np.repeat(taken, sizes)])
    return rows, (sizes / taken)[clusters[rows]]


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
