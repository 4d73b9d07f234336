"""Laws with a fixed list of blocks, under which items are independent given the parameters."""

import math
from abc import abstractmethod

import numpy as np
from scipy.special import xlog1py, xlogy

from paintbox.models.programs.structures.base import Offer, Seating, Structure, Window, distinct, flips, pairs
from paintbox.partitions.allocations.finite import FeatureFrequencies, FeaturePaintbox
from paintbox.partitions.dependent.given import GivenPaintboxes
from paintbox.priors import Beta, draw
from paintbox.samplers.arrays import Floats, Ints


class IndependentRows(Structure):
    """A window's candidates are listed in full. The empty window draws whole rows, which no zero weight can trap."""

    features: int

    @abstractmethod
    def _log_rows(self, seating: Seating, blocks: Ints) -> Floats:
        """The log probability of each row."""

    def _hidden(self, rng: np.random.Generator) -> Seating:
        return {}

    def _listed(self, seating: Seating, window: Window) -> Ints:
        return flips(seating["blocks"][:, window], np.array(window))

    def draw(self, items: int, rng: np.random.Generator) -> Seating:
        hidden = self._hidden(rng)
        return hidden | {"blocks": self.further(hidden, items, rng)}

    def log_prior(self, seating: Seating) -> float:
        return float(self._log_rows(seating, seating["blocks"]).sum())

    def windows(self, seating: Seating, rng: np.random.Generator) -> list[Window]:
        return [*pairs(self.features, rng), ()]

    def offer(self, seating: Seating, window: Window, copies: int, rng: np.random.Generator) -> Offer:
        own = seating["blocks"]
        if window:
            candidates = self._listed(seating, window)
            rows = np.repeat(own[:, None], candidates.shape[1], axis=1)
            rows[:, :, window] = candidates
            log_weights = self._log_rows(seating, rows.reshape(-1, self.features)).reshape(len(own), -1)
        else:
            drawn = self.further(seating, len(own) * copies, rng).reshape(len(own), copies, -1)
            rows, window = np.concatenate([own[:, None], drawn], axis=1), range(self.features)
            chosen, log_weights = distinct(rows, None, rng)
            candidates = rows[np.arange(len(own))[:, None], chosen]
        offer: Offer = Offer(
            own, window, candidates, log_weights, lambda choices: seating | {"blocks": offer.after(choices)}
        )
        return offer


class Frequencies(IndependentRows):
    binary = True

    def __init__(self, law: FeatureFrequencies) -> None:
        self.given, self.features = law.frequencies, len(law.frequencies)
        self._priors = {f: prior for f, prior in enumerate(self.given) if isinstance(prior, Beta)}

    def _hidden(self, rng: np.random.Generator) -> Seating:
        return {"frequencies": np.array([draw(given, rng) for given in self.given])}

    def _frequencies(self, seating: Seating) -> Floats:
        both = zip(self.given, seating["frequencies"], strict=True)
        return np.array([learned if isinstance(given, Beta) else given for given, learned in both])

    def _log_rows(self, seating: Seating, blocks: Ints) -> Floats:
        chances = self._frequencies(seating)
        return np.asarray((xlogy(blocks >= 0, chances) + xlog1py(blocks < 0, -chances)).sum(axis=1))

    def further(self, seating: Seating, items: int, rng: np.random.Generator) -> Ints:
        held = rng.random((items, self.features)) < self._frequencies(seating)
        return np.where(held, np.arange(self.features), -1)

    def windows(self, seating: Seating, rng: np.random.Generator) -> list[Window]:
        return pairs(self.features, rng)

    def log_parameters(self, seating: Seating) -> float:
        return sum(float(prior.logpdf(seating["frequencies"][f])) for f, prior in self._priors.items())

    def learn(self, seating: Seating, rng: np.random.Generator) -> Seating:
        frequencies, held = self._frequencies(seating), seating["blocks"] >= 0
        for f, prior in self._priors.items():
            frequencies[f] = draw(Beta(prior.a + held[:, f].sum(), prior.b + (~held[:, f]).sum()), rng)
        return seating | {"frequencies": frequencies}

    def learned(self, seating: Seating) -> dict[tuple[str, int | None], float]:
        return {("frequency", f): seating["frequencies"][f] for f in self._priors}

    def alike(self, first: int, second: int) -> bool:
        return self.given[first] == self.given[second]


class Sets(IndependentRows):
    binary = True

    def __init__(self, law: FeaturePaintbox) -> None:
        self.law, self.features = law, len(law.sets)

    def _log_rows(self, seating: Seating, blocks: Ints) -> Floats:
        return self.law._log_rows(blocks >= 0)

    def further(self, seating: Seating, items: int, rng: np.random.Generator) -> Ints:
        return np.where(self.law._sample(items, 1, rng)[0], np.arange(self.features), -1)


class Colours(IndependentRows):
    """A Markov chain over each item's colours. Feature f has a block for each; "colours" says which, by its number."""

    def __init__(self, law: GivenPaintboxes) -> None:
        self.tables, self.features = [np.array(table) for table in law.tables], law.features
        self.widths = [table.shape[1] for table in self.tables]
        self.starts = np.cumsum([0, *self.widths])

    def _hidden(self, rng: np.random.Generator) -> Seating:
        return {"colours": np.concatenate([np.arange(width) for width in self.widths])}

    def _log_rows(self, seating: Seating, blocks: Ints) -> Floats:
        colours = seating["colours"][blocks].T
        steps = zip(self.tables, [0, *colours], colours, strict=False)
        return np.asarray(sum(np.log(table)[before, after] for table, before, after in steps))

    def _listed(self, seating: Seating, window: Window) -> Ints:
        start, width = self.starts[window[0]], self.widths[window[0]]
        return np.asarray(start + (seating["blocks"][:, window] - start + np.arange(width)) % width)[
            ..., None
        ]

    def further(self, seating: Seating, items: int, rng: np.random.Generator) -> Ints:
        colours, columns = np.zeros(items, np.int64), []
        for table, start, width in zip(self.tables, self.starts, self.widths, strict=False):
            ends = table.cumsum(axis=1)[colours]
            colours = (rng.random((items, 1)) * ends[:, -1:] >= ends).sum(axis=1)
            columns.append(start + np.argsort(seating["colours"][start : start + width])[colours])
        return np.column_stack(columns)

    def windows(self, seating: Seating, rng: np.random.Generator) -> list[Window]:
        return [*([f] for f in range(self.features)), ()]

    def learn(self, seating: Seating, rng: np.random.Generator) -> Seating:
        """Swap two colours: in each feature alone, and then in all that have both."""
        height = self.log_prior(seating)
        for features in [*([f] for f in range(self.features)), range(self.features)]:
            first, second = rng.integers(max(self.widths[f] for f in features), size=2)
            colours = seating["colours"].copy()
            for f in features:
                if max(first, second) < self.widths[f]:
                    own = colours[self.starts[f] : self.starts[f + 1]]
                    own[:] = np.where(own == first, second, np.where(own == second, first, own))
            proposed = self.log_prior(seating | {"colours": colours})
            if proposed > -math.inf and proposed - height > -rng.standard_exponential():
                seating, height = seating | {"colours": colours}, proposed
        return seating
