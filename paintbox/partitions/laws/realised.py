"""One draw of a law's random paintbox, whose sticks are broken off as they are needed."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from paintbox.partitions.laws.kingman import Paintbox, Sticks, size_biased
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.partitions.sticks import number_in_order

FIRST_STICKS = 16
MOST_STICKS = 2**20
MOST_SCORED_STICKS = 2**14
MOST_COUNTED_STICKS = 2**10
NEGLIGIBLE = 1e-12


class Breaker(Protocol):
    def _fractions(self, start: int, stop: int, rng: np.random.Generator) -> Floats:
        """The share of what is left that each of these sticks takes. It may end early, with a 1."""

    def _seat_beyond(self, sticks: int, items: int, rng: np.random.Generator) -> Ints:
        """The partition of items that lie beyond this many sticks."""


@dataclass
class _Broken:
    rng: np.random.Generator
    weights: Floats = field(default_factory=lambda: np.zeros(0))
    left: Floats = field(default_factory=lambda: np.ones(1))  # before any stick, and after each


@dataclass(frozen=True, repr=False)
class RealisedPaintbox(Sticks):
    """A paintbox with perhaps infinitely many sticks, from `Law.paintbox`.

    The sticks depend only on the seed, not on when they are asked for. About a million are laid out at most.
    Points beyond those, which takes a heavy tail, are partitioned by the exact law of the remaining sticks,
    afresh in each call, and `locate` numbers their blocks from ``len(weights)``.
    """

    _breaker: Breaker
    _entropy: int
    _broken: _Broken = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_broken", _Broken(np.random.default_rng(self._entropy)))
        self._break_more()

    def __repr__(self) -> str:
        shown = ", ".join(f"{weight:.3g}" for weight in self.weights[:5])
        return f"RealisedPaintbox([{shown}{', ...' if self.remainder or len(self.weights) > 5 else ''}])"

    @property
    def weights(self) -> Floats:  # type: ignore[override]
        """The sticks broken off so far."""
        view = self._broken.weights.view()
        view.flags.writeable = False
        return view

    @property
    def remainder(self) -> float:
        """The total weight of the sticks that are not yet in `weights`."""
        return float(self._broken.left[-1])

    @property
    def dust(self) -> float:
        """Zero: all of the remainder belongs to sticks."""
        return 0.0

    def _break_more(self) -> None:
        broken, start = self._broken, len(self._broken.weights)
        fractions = self._breaker._fractions(start, max(2 * start, FIRST_STICKS), broken.rng)
        broken.left = np.append(broken.left, broken.left[-1] * np.cumprod(1 - fractions))
        broken.weights = np.append(broken.weights, broken.left[start:-1] * fractions)

    def _break_until(self, remainder: float, most: int = MOST_STICKS) -> None:
        while self.remainder > 0 and self.remainder >= remainder and len(self.weights) < most:
            self._break_more()

    def _locate(self, points: Floats) -> Ints:
        self._break_until(1 - points.max(initial=0.0))
        sticks = np.searchsorted(-self._broken.left[1:], points - 1, side="right").astype(np.int64)
        beyond = sticks == len(self.weights)
        if beyond.any():
            distinct, which = np.unique(points[beyond], return_inverse=True)
            rng = np.random.default_rng([self._entropy, *distinct[:2].view(np.uint64).tolist()])
            labels = self._breaker._seat_beyond(len(self.weights), len(distinct), rng)
            sticks[beyond] += rng.permutation(labels)[which]
        return sticks

    def _sample(self, items: int, size: int, rng: np.random.Generator) -> Ints:
        sticks = self.locate(rng.random((size, items)))
        number_in_order(sticks, int(sticks.max()) + 1)
        return sticks

    def _weights_and_dust(self, blocks: int) -> tuple[Floats, float]:
        """Sticks up to where the rest is negligible beside the thinnest that these blocks need."""
        count = FIRST_STICKS
        while count <= MOST_SCORED_STICKS:
            self._break_until(0.0, count)
            weights = self.weights[:count]
            left = float(self._broken.left[len(weights)])
            if left == 0 or (count >= blocks and left < NEGLIGIBLE * np.sort(weights)[-blocks]):
                return weights, left
            count *= 2
        raise ValueError(
            f"This paintbox needs more than {MOST_SCORED_STICKS:,} sticks to be scored exactly. "
            "Use pb.eppf.monte_carlo."
        )

    def _blocks_pmf(self, items: int) -> Floats | None:
        self._break_until(0.0, MOST_COUNTED_STICKS)
        finite = self.remainder == 0 and len(self.weights) <= MOST_COUNTED_STICKS
        return Paintbox(self.weights)._blocks_pmf(items) if finite else None

    def _frequencies(self, blocks: int, draws: int, rng: np.random.Generator) -> Floats:
        # A stick beyond the millionth counts as having frequency 0, which is off by its own tiny weight.
        self._break_until(NEGLIGIBLE)
        return size_biased(self._broken.weights, blocks, draws, rng)
