"""Any law as sticks to draw: for each feature, and each colour of the feature before, a coloured paintbox."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.partitions.allocations.finite import FeatureFrequencies
from paintbox.partitions.dependent.chains import DependentPaintbox
from paintbox.partitions.dependent.given import GivenPaintboxes
from paintbox.partitions.factorial import FactorialPaintbox
from paintbox.partitions.laws.base import Law
from paintbox.partitions.laws.realised import RealisedPaintbox
from paintbox.priors import draw
from paintbox.samplers.arrays import Floats, Ints

OFF, DUST, REST = -1, -2, -3  # the rest is what is too small to draw
THINNEST = 1e-3
_MOST_STICKS = 1024
_BUFFET_FEATURES = 6

Sticks = tuple[Floats, Ints]  # lengths that sum to 1, and their colours


@dataclass(frozen=True)
class NestedSticks:
    features: int
    inside: Callable[[int, int], Sticks]  # (feature, colour in the feature before)
    independent: bool


def nested_sticks(law: object, rng: np.random.Generator) -> NestedSticks:
    """Draw whatever is random about the law's paintboxes."""
    if isinstance(law, Law):
        law = FactorialPaintbox([law])
    if isinstance(law, FactorialPaintbox):
        return _independent([_sticks(box, rng) for box in law.paintboxes(seed=rng).laws])
    if isinstance(law, IndianBuffet):
        return _two_valued(law._first_frequencies(_BUFFET_FEATURES, rng).tolist())
    if isinstance(law, FeatureFrequencies):
        return _two_valued([draw(frequency, rng) for frequency in law.frequencies])
    if isinstance(law, GivenPaintboxes):
        tables = [np.array(table) for table in law.tables]
        return NestedSticks(law.features, lambda j, a: (tables[j][a], np.arange(tables[j].shape[1])), False)
    if isinstance(law, DependentPaintbox):
        return _dependent(law, rng)
    raise TypeError(
        f"A {type(law).__name__} has no paintbox. Give a law, such as pb.Paintbox([0.5, 0.3]); "
        "to draw a sample or a fit, use pb.plots.feature_partition."
    )


def _independent(rows: list[Sticks]) -> NestedSticks:
    return NestedSticks(len(rows), lambda feature, _: rows[feature], True)


def _two_valued(frequencies: list[float]) -> NestedSticks:
    return _independent([(np.array([q, 1 - q]), np.array([j, OFF])) for j, q in enumerate(frequencies)])


def _sticks(law: Law, rng: np.random.Generator) -> Sticks:
    box = law.paintbox(seed=rng)
    weights, rest = np.asarray(box.weights, dtype=float), 0.0
    if isinstance(box, RealisedPaintbox):
        box._break_until(THINNEST, _MOST_STICKS)
        weights = box.weights[:_MOST_STICKS]
        rest = max(0.0, 1 - weights.sum())
    return np.append(weights, [rest, box.dust]), np.append(np.arange(len(weights)), [REST, DUST])


def _dependent(law: DependentPaintbox, rng: np.random.Generator) -> NestedSticks:
    only_dust = np.ones(1), np.array([DUST])
    palettes = [only_dust if c is None else _sticks(c, rng) for c in (None, *law.colours)]
    unused = [max(int(colours.max()) + 1, 0) for _, colours in palettes]

    @cache
    def inside(feature: int, before: int) -> Sticks:
        if before < 0:  # every item here has a paintbox of its own
            return np.ones(1), np.array([DUST if before == DUST and palettes[feature] is only_dust else REST])
        lengths, own = _sticks(law.laws[feature], rng)
        shares, palette = palettes[feature]
        colours = np.where(own >= 0, rng.choice(palette, len(own), p=shares / shares.sum()), own)
        unshared = (own >= 0) & (colours < 0)
        colours[unshared] = unused[feature] + np.arange(unshared.sum())
        unused[feature] += int(unshared.sum())
        # Each speck of dust is a piece, so the dust takes the colours in their own proportions.
        dust = own == DUST
        lengths = np.append(lengths[~dust], lengths[dust].sum() * shares)
        kinds, which = np.unique(np.append(colours[~dust], palette), return_inverse=True)
        order = np.argsort(kinds < 0, kind="stable")
        return np.asarray(np.bincount(which, lengths), dtype=float)[order], kinds[order]

    return NestedSticks(law.features, inside, False)
