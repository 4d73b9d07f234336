"""Any jointly convex deviation D(observed, true): its exponential moment, and its inversion."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.special import gammaln

from paintbox.samplers.arrays import Floats
from paintbox.vote.inversion import OUTWARD, edge

DeviationFunction: TypeAlias = Callable[[Floats, Floats], Floats]

# The log moment is overstated by at most this. It is added to terms such as ln(1 / delta), which are far larger.
TOLERANCE = 0.01
_MOST_HALVINGS = 50
_MOST_CELLS = 2**20
_TERMS_AT_ONCE = 2**16


class Deviation:
    """A deviation on samples of `rows` rows, with `log_moment` at least ln sup_b E exp(m D(k/m, b)).

    Here k is binomial(m, b). A loss between 0 and 1 has no larger a moment than a binary loss of the same mean,
    since exp(m D) is convex in the observed rate.
    """

    def __init__(self, function: DeviationFunction, rows: int) -> None:
        if not callable(function):
            raise TypeError(f"deviation must be a function of (observed, true), not {function!r}.")
        self._function, self._rows, self._inset = function, rows, 0.0
        # Convexity says nothing of how fast D grows towards an infinite edge, as kl has. So such a D is replaced,
        # in the moment and the inversion alike, by one with the true rate drawn slightly in, which is convex too.
        if not np.isfinite(self._raw(np.linspace(0, 1, rows + 1), np.array([[0.0], [1.0]]))).all():
            self._inset = 1e-3 / rows
        self._check_convex()
        self.log_moment = self._bound_log_moment()

    def interval(self, observed: float, penalty: float) -> tuple[float, float]:
        """The true rates with D(observed, true) <= (penalty + log_moment) / m.

        By Jensen's inequality m D(b, b) is at most the log moment, so `observed` is one of them.
        """
        budget = (penalty + self.log_moment) / self._rows + OUTWARD

        def allowed(true: float) -> bool:
            return bool(self._values(np.array([observed]), np.array([true]))[0] <= budget)

        return edge(allowed, observed, 0.0), edge(allowed, observed, 1.0)

    def _raw(self, observed: Floats, true: Floats) -> Floats:
        observed, true = (array.copy() for array in np.broadcast_arrays(observed, true))
        remedy = (
            "deviation must take two arrays and work element by element. Write it with NumPy's functions."
        )
        try:
            with np.errstate(all="ignore"):
                values = np.asarray(self._function(observed, true), dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise TypeError(remedy) from error
        if values.shape != observed.shape:
            raise TypeError(remedy)
        return values

    def _values(self, observed: Floats, true: Floats) -> Floats:
        true = self._inset + (1 - 2 * self._inset) * true
        values = self._raw(observed, true)
        if not np.isfinite(values).all():
            at = tuple(np.argwhere(~np.isfinite(values))[0])
            a, b = (array[at] for array in np.broadcast_arrays(observed, true))
            raise ValueError(
                f"deviation({a:.6g}, {b:.6g}) is {values[at]}, but it must be finite unless the true rate is 0 "
                "or 1. For 0 ln 0, use scipy.special.rel_entr or xlogy."
            )
        return values

    def _check_convex(self) -> None:
        """Try the midpoints of long and short chords in all directions. This can refute convexity, not prove it."""
        axis = np.linspace(0, 1, 33)
        points = np.stack(np.meshgrid(axis, axis)).reshape(2, -1)
        # A fixed seed, so that a deviation is always accepted or always refused.
        others = np.random.default_rng(0).random((8, *points.shape))
        starts = np.tile(points, len(others))
        for length in (1.0, 0.1, 0.01):
            ends = starts + length * (np.concatenate(others, axis=1) - starts)
            _check_chords(*(self._values(a, b) for a, b in (starts, (starts + ends) / 2, ends)))

    def _bound_log_moment(self) -> float:
        """Branch and bound over the true rate: halve each cell whose ceiling is well above the best value seen."""
        cells = np.array([[0.0, 1.0]])
        reached = ceiling = -math.inf
        step = max(1, _TERMS_AT_ONCE // self._rows)
        for _ in range(_MOST_HALVINGS):
            parts = [self._over_cells(cells[start : start + step]) for start in range(0, len(cells), step)]
            values, ceilings = np.concatenate(parts, axis=1)
            reached = max(reached, values.max())
            settled = ceilings <= reached + TOLERANCE
            ceiling = max(ceiling, ceilings[settled].max(initial=-math.inf))
            low, high = cells[~settled].T
            cells = np.column_stack([low, (low + high) / 2, (low + high) / 2, high]).reshape(-1, 2)
            if not 0 < len(cells) <= _MOST_CELLS:
                break
        # A cell that was never settled keeps its ceiling: looser, but still sound.
        return float(max(ceiling, ceilings.max()))

    def _over_cells(self, cells: Floats) -> Floats:
        """The log moment at the middle of each cell of true rates, and a ceiling on it over the whole cell.

        The log of the k-th term is the binomial's log probability, concave in b and so under its tangent, plus
        m D, convex and so under its chord. A sum of exponentials of lines is largest at an end of the cell.
        """
        m, k = self._rows, np.arange(self._rows + 1.0)
        low, high = cells[:, :1], cells[:, 1:]
        middle = (low + high) / 2
        at_low, at_middle, at_high = (self._values(k / m, true) for true in (low, middle, high))
        _check_chords(at_low, at_middle, at_high)
        ways = gammaln(m + 1) - gammaln(k + 1) - gammaln(m - k + 1)
        binomial = ways + k * np.log(middle) + (m - k) * np.log1p(-middle)
        rise = (k / middle - (m - k) / (1 - middle)) * (high - middle)
        ends = np.maximum(_log_sum(binomial - rise + m * at_low), _log_sum(binomial + rise + m * at_high))
        return np.stack([_log_sum(binomial + m * at_middle), ends + m * OUTWARD])


def _log_sum(terms: Floats) -> Floats:
    # Several times quicker than SciPy's logsumexp, and every term here is finite.
    top = terms.max(axis=1)
    total: Floats = top + np.log(np.exp(terms - top[:, None]).sum(axis=1))
    return total


def _check_chords(start: Floats, middle: Floats, end: Floats) -> None:
    if (middle - (start + end) / 2 > 1e-9 * (1 + np.abs(middle))).any():
        raise ValueError(
            "deviation is not convex in (observed, true) together, as the theorems need. "
            "Convexity in each argument alone is not enough."
        )
