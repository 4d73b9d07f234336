"""Weights at two levels, over views and over each view's voters, and what each view does under them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from paintbox.options import check_count
from paintbox.samplers.arrays import Floats
from paintbox.vote import checks, quantities


@dataclass(frozen=True, init=False, eq=False)
class Hierarchy:
    """A prior or a posterior: draw a view, then one of its voters.

    Parameters
    ----------
    views
        A weight for each view, summing to 1: the hyper-prior pi or the hyper-posterior rho.
    voters
        For each view, a weight for each of its voters, summing to 1: the priors P_v or the posteriors Q_v.

    Examples
    --------
    >>> posterior = Hierarchy(views=[0.75, 0.25], voters=[[0.5, 0.5], [1.0]])
    >>> posterior.flat
    array([0.375, 0.375, 0.25 ])
    >>> round(posterior.divergence(Hierarchy.uniform([2, 1])), 4)
    0.1308
    """

    views: Floats
    voters: tuple[Floats, ...]

    def __init__(self, views: ArrayLike, voters: Iterable[ArrayLike]) -> None:
        upper = checks.check_weights("views", views)
        lower = tuple(checks.check_weights(f"voters[{view}]", each) for view, each in enumerate(voters))
        if len(lower) != len(upper):
            raise ValueError(
                f"voters must hold a vector for each of the {len(upper)} views, not {len(lower)}."
            )
        for weights in (upper, *lower):
            weights.flags.writeable = False
        object.__setattr__(self, "views", upper)
        object.__setattr__(self, "voters", lower)

    @classmethod
    def uniform(cls, sizes: Iterable[int]) -> "Hierarchy":
        """Equal weight on each view, shared equally by its voters. `sizes` counts each view's voters."""
        counts = _check_sizes(sizes)
        return cls(_equal(len(counts)), [_equal(count) for count in counts])

    @classmethod
    def from_flat(cls, weights: ArrayLike, sizes: Iterable[int]) -> "Hierarchy":
        """Factor one weight per voter, listed view by view. The voters of a view without weight are equal."""
        flat, counts = checks.check_weights("weights", weights), _check_sizes(sizes)
        if len(flat) != sum(counts):
            raise ValueError(f"sizes count {sum(counts)} voters, but there are {len(flat)} weights.")
        parts = np.split(flat, np.cumsum(counts)[:-1])
        voters = [part / part.sum() if part.any() else _equal(len(part)) for part in parts]
        return cls([part.sum() for part in parts], voters)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of voters in each view."""
        return tuple(len(weights) for weights in self.voters)

    @property
    def flat(self) -> Floats:
        """One weight per voter, listed view by view: rho(v) Q_v(h)."""
        return np.concatenate([view * weights for view, weights in zip(self.views, self.voters, strict=True)])

    def divergence(self, prior: "Hierarchy") -> float:
        """KL(rho || pi) + E_rho KL(Q_v || P_v), in nats, which equals the divergence of the flat weights.

        It is infinite if a voter has weight here and none in `prior`.
        """
        _check_hierarchy("prior", prior)
        if prior.sizes != self.sizes:
            raise ValueError(f"The prior's views have {prior.sizes} voters, but these have {self.sizes}.")
        levels = zip(self.views, self.voters, prior.voters, strict=True)
        within = sum(view * rel_entr(ours, theirs).sum() for view, ours, theirs in levels if view > 0)
        return max(0.0, float(rel_entr(self.views, prior.views).sum() + within))

    def __reduce__(self) -> tuple[type["Hierarchy"], tuple[Floats, tuple[Floats, ...]]]:
        # A copied or unpickled array would be writeable again.
        return type(self), (self.views, self.voters)


def by_view(outputs: ArrayLike, labels: ArrayLike, posterior: Hierarchy) -> pd.DataFrame:
    """Each view's weight, and the quantities of its own vote. The columns of `outputs` go view by view.

    Examples
    --------
    >>> by_view([[1, 1, -1], [1, -1, 1]], [1, 1], Hierarchy.uniform([2, 1]))  # doctest: +NORMALIZE_WHITESPACE
          weight  gibbs_risk  disagreement  joint_error  vote_risk
    view
    0        0.5        0.25          0.25        0.125        0.5
    1        0.5        0.50          0.00        0.500        0.5
    """
    _check_hierarchy("posterior", posterior)
    checked = checks.check_outputs(outputs, sum(posterior.sizes))
    parts = np.split(checked, np.cumsum(posterior.sizes)[:-1], axis=1)
    rows = [
        {
            "weight": view,
            "gibbs_risk": quantities.gibbs_risk(part, labels, weights),
            "disagreement": quantities.disagreement(part, weights),
            "joint_error": quantities.joint_error(part, labels, weights),
            "vote_risk": quantities.vote_risk(part, labels, weights),
        }
        for part, view, weights in zip(parts, posterior.views, posterior.voters, strict=True)
    ]
    return pd.DataFrame(rows).rename_axis("view")


def multiview_c_bound(
    outputs: ArrayLike, labels: ArrayLike, posterior: Hierarchy, *, within_views: bool = False
) -> float:
    """The C-bound of a two-level vote on these rows: Lemma 1 of Goyal et al. (2017).

    Parameters
    ----------
    within_views
        False gives equation 5. True gives equation 6, which counts only the disagreement inside each view. That
        is never tighter, and its minimum puts all weight on one view, so it is no guide to the views' weights.

    Examples
    --------
    >>> outputs, labels = [[1, 1, -1], [1, -1, 1], [-1, 1, 1], [1, 1, 1]], [1, 1, 1, 1]
    >>> posterior = Hierarchy.uniform([1, 1, 1])
    >>> round(multiview_c_bound(outputs, labels, posterior), 6)
    0.25
    >>> round(multiview_c_bound(outputs, labels, posterior, within_views=True), 6)
    0.75
    """
    _check_hierarchy("posterior", posterior)
    if within_views:
        disagreement = float(posterior.views @ by_view(outputs, labels, posterior)["disagreement"].to_numpy())
    else:
        disagreement = quantities.disagreement(outputs, posterior.flat)
    return quantities.c_bound(quantities.gibbs_risk(outputs, labels, posterior.flat), disagreement)


def _equal(count: int) -> Floats:
    return np.full(count, 1 / count)


def _check_sizes(sizes: Iterable[int]) -> list[int]:
    if not isinstance(sizes, Iterable):
        raise TypeError(f"sizes must list the number of voters in each view, such as [3, 2], not {sizes!r}.")
    counts = [check_count(f"sizes[{view}]", size) for view, size in enumerate(sizes)]
    if not counts:
        raise ValueError("sizes must list at least one view.")
    return counts


def _check_hierarchy(name: str, value: object) -> None:
    if not isinstance(value, Hierarchy):
        raise TypeError(
            f"{name} must be a Hierarchy, not {type(value).__name__}. Use Hierarchy.from_flat(weights, sizes)."
        )
