"""Features made of paintboxes, one after another: factorial, fragmenting or dependent.

In each feature, items are seated in *pieces*: all in one box, or in a box for each block of the feature before.
Pieces are the blocks themselves, or else are seated in blocks by a box of colours. So a seating has "pieces" beside
its "blocks", the "sticks" under both by their numbers, and for each `Shelf` a row for what each box hides.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from paintbox.models.programs.structures.base import Offer, Seating, Structure, Window, distinct, unused
from paintbox.models.programs.structures.boxes import Box, Seater, Urn, seater
from paintbox.partitions.laws.base import Law
from paintbox.samplers.arrays import Bools, Floats, Ints

_NONE = np.zeros(0, np.int64)


class Shelf(NamedTuple):
    """The boxes that seat one feature's items in pieces, or its pieces in blocks."""

    key: str
    seater: Seater
    feature: int
    colours: bool
    nested: bool  # whether there is a box for each block of the feature before

    def boxes(self, seating: Seating) -> Iterator[tuple[int, Ints, Box]]:
        """Each box that is in use: its row, the numbers of what it has made, and itself."""
        made = pieces = seating["pieces"][:, self.feature]
        if self.colours:
            colour = np.full(len(seating["sticks"]), -1)
            colour[pieces] = seating["blocks"][:, self.feature]
            made = colour[colour >= 0]
        sizes = np.bincount(made)
        numbers, rows = sizes.nonzero()[0], np.zeros(len(sizes), np.int64)
        if self.nested:
            rows[made] = seating["blocks"][:, self.feature - 1]
        for row, own in _grouped(rows[numbers], numbers) if self.nested else [(0, numbers)]:
            yield row, own, Box(seating[self.key][row], sizes[own], seating["sticks"][own])


class Layers(Structure):
    features: int

    def __init__(
        self, laws: Sequence[Law], colours: Sequence[Law | None] | None = None, tied: Sequence[Window] = ()
    ) -> None:
        """Without `colours`, features are independent, and those `tied` together share their parameters."""
        self.laws, self.features, self.dependent = laws, len(laws), colours is not None
        self.pieces = [
            Shelf(f"boxes {f}", seater(law), f, False, self.dependent and f > 0) for f, law in enumerate(laws)
        ]
        self.colours = {
            f: Shelf(f"colours {f}", seater(law), f, True, False)
            for f, law in enumerate(colours or (), 1)
            if law is not None
        }
        self.shelves = [*self.pieces, *self.colours.values()]
        self._followers = {self.pieces[f].key: self.pieces[group[0]].key for group in tied for f in group[1:]}

    def draw(self, items: int, rng: np.random.Generator) -> Seating:
        nobody = np.zeros((0, self.features), np.int64)
        seating: Seating = {"blocks": nobody, "pieces": nobody, "sticks": _NONE}
        for shelf in self.shelves:
            leader = self._followers.get(shelf.key)
            seating[shelf.key] = seating[leader] if leader else np.array(shelf.seater.fresh(1, rng))
        blocks, pieces, seating = self._seat(seating, range(self.features), np.zeros(items, np.int64), rng)
        return seating | {"blocks": blocks, "pieces": pieces}

    def further(self, seating: Seating, items: int, rng: np.random.Generator) -> Ints:
        return self._seat(seating, range(self.features), np.zeros(items, np.int64), rng)[0]

    def log_prior(self, seating: Seating) -> float:
        return sum(one.seater.log_prior(box) for one in self.shelves for *_, box in one.boxes(seating))

    def log_parameters(self, seating: Seating) -> float:
        own = [one for one in self.shelves if one.key not in self._followers and _learns(one)]
        return sum(one.seater.log_parameters(box) for one in own for *_, box in one.boxes(seating))

    def learn(self, seating: Seating, rng: np.random.Generator) -> Seating:
        seating = seating | {"sticks": seating["sticks"].copy()}
        for shelf in self.shelves:
            if shelf.key in self._followers or (isinstance(shelf.seater, Urn) and not _learns(shelf)):
                continue
            group = [shelf, *(one for one in self.pieces if self._followers.get(one.key) == shelf.key)]
            changed = {}
            for found in zip(*(one.boxes(seating) for one in group), strict=True):
                boxes = shelf.seater.learn([box for *_, box in found], rng)
                for (row, numbers, _), box in zip(found, boxes, strict=True):
                    seating["sticks"][numbers], changed[row] = box.sticks, box.hidden
            seating |= dict.fromkeys((one.key for one in group), _with_rows(seating[shelf.key], changed))
        return seating

    def learned(self, seating: Seating) -> dict[tuple[str, int | None], float]:
        found: dict[tuple[str, int | None], float] = {}
        for shelf in self.shelves:
            if isinstance(shelf.seater, Urn) and not (shelf.nested or shelf.key in self._followers):
                feature = None if shelf.key in self._followers.values() else shelf.feature
                for name, which in shelf.seater.learned.items():
                    tied = f"_{shelf.feature}" if feature is None and shelf.feature else ""
                    found["colours_" * shelf.colours + name + tied, feature] = seating[shelf.key][0, which]
        return found

    def alike(self, first: int, second: int) -> bool:
        return not self.dependent and self.laws[first] == self.laws[second]

    def windows(self, seating: Seating, rng: np.random.Generator) -> list[Window]:
        """Each feature with those that refine it; then all at once, and all from some feature on."""
        ends = [*self.colours, self.features] if self.dependent else range(1, self.features + 1)
        own = [range(f, next(end for end in ends if end > f)) for f in range(self.features)]
        starts = [0, int(rng.integers(1, self.features - 1))] if self.colours and self.features > 2 else [0]
        return list(dict.fromkeys([*own, *(range(start, self.features) for start in starts)]))

    def offer(self, seating: Seating, window: Window, copies: int, rng: np.random.Generator) -> Offer:
        """An item and its copies are exchangeable, so it may take the place of any of them.

        The feature after the window depends on it, so copies go on into that one, and count only if they end in the
        item's own block there.
        """
        items, first, stop = len(seating["blocks"]), window[0], window[-1] + 1
        reached = slice(first, stop + (stop in self.colours))
        parents = np.repeat(seating["blocks"][:, first - 1], copies)
        *drawn, extended = self._seat(seating, range(self.features)[reached], parents, rng)
        blocks, pieces = (
            np.concatenate([seating[key][:, None, reached], new.reshape(items, copies, -1)], axis=1)
            for key, new in zip(("blocks", "pieces"), drawn, strict=True)
        )
        allowed: Bools | None = blocks[:, :, -1] == blocks[:, :1, -1] if stop in self.colours else None
        chosen, log_weights = distinct(blocks[:, :, : len(window)], allowed, rng)
        every = np.arange(items)

        def settle(choices: Ints) -> Seating:
            moved = {"blocks": seating["blocks"].copy(), "pieces": seating["pieces"].copy()}
            copy = chosen[every, choices]
            moved["blocks"][:, reached], moved["pieces"][:, reached] = (
                blocks[every, copy],
                pieces[every, copy],
            )
            return self._trimmed(extended | moved)

        candidates = blocks[every[:, None], chosen, : len(window)]
        return Offer(seating["blocks"], window, candidates, log_weights, settle)

    def stands_alone(self, feature: int) -> bool:
        """Whether this feature has a Gibbs-type law, and bears on no other."""
        return not self.dependent and isinstance(self.pieces[feature].seater, Urn)

    def urn_weights(self, seating: Seating, feature: int, most: int) -> tuple[float, Floats]:
        """Of a feature that stands alone."""
        shelf = self.pieces[feature]
        assert isinstance(shelf.seater, Urn)
        return shelf.seater.weights(Box(seating[shelf.key][0], _NONE, _NONE), len(seating["blocks"]), most)

    def splits(self, feature: int) -> bool:
        """Whether this feature's blocks can be split and merged: by moving items, pieces, or what refines them."""
        shelves = [self.colours.get(feature, self.pieces[feature]), *self._refining(feature)]
        tangled = feature in self.colours and len(shelves) > 1
        return not tangled and all(isinstance(shelf.seater, Urn) for shelf in shelves)

    def units(self, seating: Seating, feature: int) -> Ints:
        """For each item, the number of what moves as one in a split or a merge."""
        if feature in self.colours or self._refining(feature):
            return seating["pieces"][:, feature + (feature not in self.colours)]
        return np.arange(len(seating["blocks"]))

    def neighbours(self, seating: Seating, feature: int, item: int) -> Ints:
        """The items whose blocks may be merged with this item's."""
        if feature in self.colours or not self.pieces[feature].nested:
            return np.arange(len(seating["blocks"]))
        parents = seating["blocks"][:, feature - 1]
        return np.flatnonzero(parents == parents[item])

    def opened(self, seating: Seating, feature: int, rng: np.random.Generator) -> tuple[Seating, int]:
        """A number for one more block, and the seating with a box from the prior ready for it."""
        number = int(unused(1, seating["blocks"], seating["pieces"])[0])
        seating = dict(seating)
        for shelf in self._refining(feature):
            seating[shelf.key] = _with_rows(seating[shelf.key], {number: shelf.seater.fresh(1, rng)[0]})
        return seating, number

    def regrouped(self, seating: Seating, feature: int, column: Ints) -> Seating:
        """With these blocks for one feature."""
        changed = {key: seating[key].copy() for key in ["blocks", "pieces"][: 2 - (feature in self.colours)]}
        for array in changed.values():
            array[:, feature] = column
        lacking = max(column.max() + 1 - len(seating["sticks"]), 0)
        return seating | changed | {"sticks": np.append(seating["sticks"], np.zeros(lacking, np.int64))}

    def _refining(self, feature: int) -> list[Shelf]:
        return self.pieces[feature + 1 : feature + 2] if self.dependent else []

    def _seat(
        self, seating: Seating, features: Window, parents: Ints, rng: np.random.Generator
    ) -> tuple[Ints, Ints, Seating]:
        """The blocks and pieces of further items, and the seating with what their coming has made explicit."""
        seating, columns = dict(seating), []
        taken = [seating["blocks"], seating["pieces"]] if self.colours else [seating["blocks"]]
        for feature in features:
            pieces = blocks = _seat_on(self.pieces[feature], seating, parents, taken, rng)
            if feature in self.colours:
                colour = np.full(len(seating["sticks"]), -1)
                colour[seating["pieces"][:, feature]] = seating["blocks"][:, feature]
                if len(new := taken[-1]):
                    colour[new] = _seat_on(self.colours[feature], seating, new, taken, rng)
                blocks = colour[pieces]
            columns.append((blocks, pieces))
            parents = blocks
        all_blocks, all_pieces = np.array(columns).transpose(1, 2, 0)
        return all_blocks, all_pieces, seating

    def _trimmed(self, seating: Seating) -> Seating:
        top = max(seating["blocks"].max(), seating["pieces"].max()) + 1
        return seating | {key: seating[key][:top] for key in ["sticks", *(one.key for one in self.pieces)]}


def _learns(shelf: Shelf) -> bool:
    return isinstance(shelf.seater, Urn) and bool(shelf.seater.learned)


def _seat_on(
    shelf: Shelf, seating: Seating, parents: Ints, taken: list[Ints], rng: np.random.Generator
) -> Ints:
    """Seat as many as `parents`. `seating` gets new sticks and boxes, and `taken` the numbers that were handed out."""
    in_use = {row: (numbers, box) for row, numbers, box in shelf.boxes(seating)}
    arriving = np.arange(len(parents))
    seated, hidden, sticks, opened = [], {}, [], 0
    for row, who in _grouped(parents, arriving) if shelf.nested else [(0, arriving)]:
        numbers, box = in_use.get(row) or (_NONE, Box(shelf.seater.fresh(1, rng)[0], _NONE, _NONE))
        labels, new_sticks, hidden[row] = shelf.seater.seat(box, len(who), rng)
        seated.append((who, numbers, labels, slice(opened, opened + len(new_sticks))))
        sticks.append(new_sticks)
        opened += len(new_sticks)
    new, made = unused(opened, *taken), np.empty(len(parents), np.int64)
    for who, numbers, labels, own in seated:
        made[who] = np.concatenate([numbers, new[own]])[labels]
    seating["sticks"] = np.concatenate([seating["sticks"], np.zeros(opened, np.int64)])
    seating["sticks"][new] = np.concatenate(sticks)
    seating[shelf.key] = _with_rows(seating[shelf.key], hidden)
    taken.append(new)
    return made


def _grouped(keys: Ints, values: Ints) -> Iterator[tuple[int, Ints]]:
    order, sizes = np.argsort(keys, kind="stable"), np.bincount(keys)
    ordered, ends = values[order], sizes.cumsum()
    for key in sizes.nonzero()[0].tolist():
        yield key, ordered[ends[key] - sizes[key] : ends[key]]


def _with_rows(matrix: Floats, rows: dict[int, Floats]) -> Floats:
    """A copy with these rows, padded with zeros to fit them."""
    height, width = matrix.shape
    grown = np.zeros((max(height, max(rows) + 1), max(width, *map(len, rows.values()))))
    grown[:height, :width] = matrix
    for number, row in rows.items():
        grown[number, : len(row)], grown[number, len(row) :] = row, 0.0
    return grown
