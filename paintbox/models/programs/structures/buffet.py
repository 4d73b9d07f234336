"""The Indian buffet. A seating has a column for each feature that some item holds, in uniformly random order."""

import math

import numpy as np

from paintbox.models.programs.structures.base import Offer, Seating, Structure, Window, flips, pairs, unused
from paintbox.partitions.allocations.buffet import IndianBuffet, _opening_rates
from paintbox.priors import Prior
from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.samplers.programs.learning import step_buffet


class Buffet(Structure):
    features, binary = None, True

    def __init__(self, law: IndianBuffet) -> None:
        self.law, self._given = law, (law.mass, law.concentration, law.discount)

    def _parameters(self, seating: Seating) -> Floats:
        both = zip(self._given, seating["parameters"], strict=True)
        return np.array([learned if isinstance(given, Prior) else given for given, learned in both])

    def _rates(self, seating: Seating, items: int) -> Floats:
        """The mean number of features that each item is the first to hold."""
        mass, concentration, discount = self._parameters(seating)[:, None]
        return np.asarray(mass * _opening_rates(concentration, discount, items)[0])

    def _frequencies(
        self, seating: Seating, holders: Ints, items: Ints | int, rng: np.random.Generator
    ) -> Floats:
        _, concentration, discount = self._parameters(seating)
        return np.asarray(rng.beta(holders - discount, concentration + discount + items - holders))

    def draw(self, items: int, rng: np.random.Generator) -> Seating:
        seating: Seating = {
            "blocks": np.zeros((0, 0), np.int64),
            "parameters": self.law._draw_parameters(rng),
        }
        return seating | {"blocks": self.further(seating, items, rng)}

    def further(self, seating: Seating, items: int, rng: np.random.Generator) -> Ints:
        known, rows = len(seating["blocks"]), np.arange(items)[:, None]
        frequencies = self._frequencies(seating, (seating["blocks"] >= 0).sum(axis=0), known, rng)
        old = np.where(rng.random((items, len(frequencies))) < frequencies, numbers(seating["blocks"]), -1)
        firsts = np.repeat(np.arange(items), rng.poisson(self._rates(seating, known + items)[known:]))
        frequencies = self._frequencies(seating, np.ones_like(firsts), known + firsts + 1, rng)
        held = (rows == firsts) | ((rows > firsts) & (rng.random((items, len(firsts))) < frequencies))
        return _mingled(old, np.where(held, unused(len(firsts), seating["blocks"]), -1), rng)[0]

    def log_prior(self, seating: Seating) -> float:
        blocks = seating["blocks"]
        return IndianBuffet(*self._parameters(seating))._log_efpf((blocks >= 0).sum(axis=0), len(blocks))

    def log_parameters(self, seating: Seating) -> float:
        both = zip(self._given, seating["parameters"], strict=True)
        return math.fsum(given.logpdf(learned) for given, learned in both if isinstance(given, Prior))

    def learn(self, seating: Seating, rng: np.random.Generator) -> Seating:
        parameters, blocks = self._parameters(seating), seating["blocks"]
        if self.law._learned():
            step_buffet(self.law._pack(), parameters, (blocks >= 0).sum(axis=0), len(blocks), rng)
        return seating | {"parameters": parameters}

    def learned(self, seating: Seating) -> dict[tuple[str, int | None], float]:
        return {(name, None): seating["parameters"][which] for name, which in self.law._learned().items()}

    def windows(self, seating: Seating, rng: np.random.Generator) -> list[Window]:
        """The empty one is for the features that an item holds alone. It comes last, since it moves the columns."""
        return [*pairs(seating["blocks"].shape[1], rng), ()]

    def offer(self, seating: Seating, window: Window, copies: int, rng: np.random.Generator) -> Offer:
        return self._flips(seating, window, rng) if window else self._births(seating, rng)

    def _flips(self, seating: Seating, window: Window, rng: np.random.Generator) -> Offer:
        """In a random order, the items after a feature's first holder take it independently, given its frequency."""
        own = seating["blocks"][:, window]
        held, turns = own >= 0, rng.random((len(own), 1))
        free: Bools = turns > np.where(held, turns, 1.0).min(axis=0)
        frequencies = self._frequencies(seating, held.sum(axis=0), len(own), rng)
        candidates = flips(own, numbers(own))
        log_weights = np.log(np.where(candidates >= 0, frequencies, 1 - frequencies))
        log_weights = np.where(free[:, None], log_weights, np.where(candidates == own[:, None], 0.0, -np.inf))
        return _offer(seating, seating["blocks"], window, candidates, log_weights.sum(axis=2))

    def _births(self, seating: Seating, rng: np.random.Generator) -> Offer:
        """The features that an item holds alone are Poisson, given the rest: it chooses between its own and fresh ones."""
        own = seating["blocks"]
        items, rate = len(own), self._rates(seating, len(own))[-1]
        takers = rng.integers(items, size=rng.poisson(items * rate))
        new = np.where(np.arange(items)[:, None] == takers, unused(len(takers), own), -1)
        both, fresh = _mingled(own, new, rng)
        window = np.flatnonzero((both >= 0).sum(axis=0) == 1)
        candidates = np.where([~fresh[window], fresh[window]], both[:, None, window], -1)
        log_weights = np.zeros((items, 2))
        log_weights[(both[:, window] < 0).all(axis=1), 1] = -np.inf  # there is nothing to choose
        return _offer(seating, np.where(fresh, -1, both), window.tolist(), candidates, log_weights)


def numbers(blocks: Ints) -> Ints:
    """The block of each column, or -1 if it is empty."""
    return np.asarray(blocks.max(axis=0, initial=-1))


def occupied(blocks: Ints) -> Ints:
    """Without the empty columns."""
    return blocks[:, numbers(blocks) >= 0]


def _offer(seating: Seating, blocks: Ints, window: Window, candidates: Ints, log_weights: Floats) -> Offer:
    offer: Offer = Offer(
        blocks,
        window,
        candidates,
        log_weights,
        lambda chosen: seating | {"blocks": occupied(offer.after(chosen))},
    )
    return offer


def _mingled(old: Ints, new: Ints, rng: np.random.Generator) -> tuple[Ints, Bools]:
    """The old columns in their order, with the new ones at random places among them; and which are new."""
    places = np.append(np.sort(rng.random(old.shape[1])), rng.random(new.shape[1])).argsort()
    return np.hstack([old, new])[:, places], places >= old.shape[1]
