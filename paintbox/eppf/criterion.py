"""Theorem 4's criterion: frequencies belong to an exchangeable partition iff their function is symmetric."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from paintbox.options import Seed, check_count, generator
from paintbox.partitions.integrand import largest_integrand, log_integrand
from paintbox.partitions.laws.base import Law
from paintbox.priors import check_number
from paintbox.samplers.arrays import Floats

Sizes: TypeAlias = tuple[int, ...]

_ROUNDING = 1e-12
_MOST_ITEMS = 12  # the number of orders doubles with each item


@dataclass(frozen=True)
class Symmetry:
    """The verdict of `symmetry`. It is true when no asymmetry was found, and prints in words.

    Attributes
    ----------
    counter_example : pair of tuples, or None
        Two orders of the same counts whose probabilities differ, with as few items as was possible.
    probabilities : pair of floats, or None
        The function's estimated values at those two.
    resolution : float
        The widest margin that any comparison allowed for chance. A smaller asymmetry may go unseen.
    """

    counter_example: tuple[Sizes, Sizes] | None
    probabilities: tuple[float, float] | None
    resolution: float

    @property
    def symmetric(self) -> bool:
        """Whether no counter-example was found."""
        return self.counter_example is None

    def __bool__(self) -> bool:
        return self.symmetric

    def __repr__(self) -> str:
        if self.counter_example is None or self.probabilities is None:
            return f"<Symmetry: no two orders of the counts were found to differ, to {self.resolution:.2g}>"
        (one, other), (first, second) = self.counter_example, self.probabilities
        return f"<Symmetry: fails, since p{one} = {first:.4g} but p{other} = {second:.4g}>"


def symmetry(
    frequencies: Law | Callable[[np.random.Generator], Iterable[float]] | ArrayLike,
    *,
    items: int = 5,
    draws: int = 100_000,
    level: float = 0.001,
    seed: Seed = None,
) -> Symmetry:
    """Test whether one feature's frequencies can be those of an exchangeable partition, in order of appearance.

    Every order of all counts of up to `items` items is compared with the decreasing order, on the same draws.
    The margin is an empirical Bernstein bound, so frequencies that are symmetric fail with probability at
    most `level`, however skewed they are. A pass is evidence, not proof. A feature partition meets the
    criterion when each of its features does.

    Parameters
    ----------
    frequencies : function, array or Law
        A function of a NumPy Generator that returns or yields one draw of P_1, P_2, ...; an array (draws,
        blocks) of independent draws; or one fixed sequence, which is tested exactly. They are taken in the
        order given, as shares of the whole, and any left out are 0: so give at least ``items - 1``, or all.
    items : int
        From 3 to 12.
    draws : int
        How many draws to take from a function or a law.
    level : float
        The greatest chance of a false counter-example.
    seed : int or Generator, optional

    Examples
    --------
    >>> symmetry([0.7, 0.3])
    <Symmetry: fails, since p(2, 1) = 0.21 but p(1, 2) = 0.09>
    >>> symmetry(lambda rng: rng.permutation([0.7, 0.3]), draws=5000, seed=0).symmetric
    False
    >>> symmetry(lambda rng: [0.7, 0.3] if rng.random() < 0.7 else [0.3, 0.7], draws=5000, seed=0).symmetric
    True
    """
    items, draws = check_count("items", items, minimum=3), check_count("draws", draws, minimum=2)
    if items > _MOST_ITEMS:
        raise ValueError(f"items must be at most {_MOST_ITEMS}, not {items}: each one doubles the work.")
    level = check_number("level", level, 0.0, 1.0)
    drawn = _draw(frequencies, items - 1, draws, generator(seed))
    pairs = list(_reorderings(items))
    resolution, worst = 0.0, None
    for _, same_items in itertools.groupby(pairs, key=lambda pair: sum(pair[0])):
        strongest = 1.0
        for pair in same_items:
            first, second = (np.exp(log_integrand(np.array(sizes), drawn)) for sizes in pair)
            spread = sum(largest_integrand(np.array(sizes)) for sizes in pair)
            margin = _ROUNDING + _margin(first - second, spread, level / len(pairs))
            resolution = max(resolution, margin)
            if (strength := abs(first.mean() - second.mean()) / margin) > strongest:
                strongest, worst = strength, (pair, (float(first.mean()), float(second.mean())))
        if worst:
            return Symmetry(*worst, resolution)
    return Symmetry(None, None, resolution)


def _margin(differences: Floats, spread: float, level: float) -> float:
    """A two-sided bound on the error of the mean, for values in an interval of length `spread`."""
    draws = len(differences)
    if draws == 1:  # a fixed sequence
        return 0.0
    log_odds = math.log(4 / level)
    return math.sqrt(2 * differences.var(ddof=1) * log_odds / draws) + 7 * spread * log_odds / (
        3 * (draws - 1)
    )


def _reorderings(items: int) -> Iterator[tuple[Sizes, Sizes]]:
    """Each list of counts that is not decreasing, after the decreasing one. Fewer items come first."""
    for total in range(3, items + 1):
        for blocks in range(2, total):
            for cuts in itertools.combinations(range(1, total), blocks - 1):
                sizes = tuple(end - start for start, end in itertools.pairwise((0, *cuts, total)))
                if (ranked := tuple(sorted(sizes, reverse=True))) != sizes:
                    yield ranked, sizes


def _draw(frequencies: Any, blocks: int, draws: int, rng: np.random.Generator) -> Floats:
    """Checked frequencies, shape (draws, at least `blocks`). A fixed sequence has one row."""
    if isinstance(frequencies, Law):
        return frequencies._frequencies(blocks, draws, rng)
    if callable(frequencies):
        drawn = np.zeros((draws, blocks))
        for row in drawn:
            given = frequencies(rng)
            if not isinstance(given, Iterable):
                raise TypeError(
                    f"The function must return or yield a sequence of frequencies, not {given!r}."
                )
            first = list(itertools.islice(given, blocks))
            row[: len(first)] = first
    else:
        drawn = _as_rows(frequencies)
    wrong = np.flatnonzero(~((drawn >= 0).all(axis=1) & (drawn.sum(axis=1) <= 1 + 1e-9)))
    if wrong.size:
        raise ValueError(
            f"Frequencies must be at least 0 and sum to at most 1, but draw {wrong[0]} is "
            f"{np.array2string(drawn[wrong[0]], threshold=10)}. Give shares of the whole, not of what is left."
        )
    return np.pad(drawn, [(0, 0), (0, max(0, blocks - drawn.shape[1]))])


def _as_rows(frequencies: Any) -> Floats:
    forms = "one feature's law, a function of a Generator, a sequence, or an array of two or more draws"
    try:
        array = np.asarray(frequencies, dtype=float)
    except (TypeError, ValueError) as error:
        raise TypeError(f"frequencies must be {forms}.") from error
    if array.ndim != 1 and not (array.ndim == 2 and len(array) > 1):
        raise ValueError(f"frequencies must be {forms}, not an array of shape {array.shape}.")
    return np.atleast_2d(array)
