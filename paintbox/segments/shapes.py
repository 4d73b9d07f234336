"""Groups of points as ellipsoids of one shape: which is nearest to a point, and which points are far from all."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.segments.space import Cloud

FLOOR = 1e-9  # a variance in every direction, for columns that fix each other
_FENCE = 3.0  # Tukey's "far out", in interquartile ranges beyond the upper quartile
_TAIL = 1.5  # times the distance that holds 95% of a group, so that a long tail is not all strays
_ROUNDS = 3
_POLISHES = 8


@dataclass(frozen=True)
class Shapes:
    centres: Floats  # (groups, dimensions)
    sizes: Floats
    covariance: Floats

    @classmethod
    def of(cls, cloud: Cloud, labels: Ints) -> "Shapes":
        """Of the groups numbered from 0 without gaps. Rows labelled -1 are left out."""
        member = (labels == np.arange(labels.max() + 1)[:, None]) * cloud.weights
        sizes, kept = member.sum(axis=1), labels >= 0
        centres = member @ cloud.points / sizes[:, None]
        residuals = cloud.points[kept] - centres[labels[kept]]
        scatter = (residuals.T * cloud.weights[kept]) @ residuals / sizes.sum()
        # Shrinking by a row's worth keeps it invertible where dimensions outnumber rows.
        ridge = np.diag(np.diag(scatter) / kept.sum() + FLOOR)
        return cls(centres, sizes, scatter + cloud.blur + ridge)

    def distances(self, points: Floats) -> Floats:
        """Squared Mahalanobis distances, (points, groups)."""
        whiten = np.linalg.inv(np.linalg.cholesky(self.covariance)).T
        points, centres = points @ whiten, self.centres @ whiten
        squares = (points**2).sum(axis=1)[:, None] - 2 * points @ centres.T + (centres**2).sum(axis=1)
        return np.asarray(np.maximum(squares, 0))

    def log_odds(self, points: Floats) -> Floats:
        """Each group's log probability for each point, up to a constant."""
        return np.asarray(np.log(self.sizes) - self.distances(points) / 2)


def polished(cloud: Cloud, labels: Ints) -> Ints:
    """Move rows to the group that they lie in, by a few rounds of EM for ellipsoids of one shape."""
    kept = labels >= 0
    points, weights = cloud.points[kept], cloud.weights[kept]
    shapes = Shapes.of(cloud, labels)
    total = shapes.covariance + (shapes.centres.T * shapes.sizes) @ shapes.centres / weights.sum()
    for _ in range(_POLISHES * bool(labels.max())):
        member = special.softmax(shapes.log_odds(points), axis=1).T * weights + 1e-12
        sizes = member.sum(axis=1)
        centres = member @ points / sizes[:, None]
        shapes = Shapes(centres, sizes, total - (centres.T * sizes) @ centres / weights.sum())
    return np.where(kept, shapes.log_odds(cloud.points).argmax(axis=1), -1)


@dataclass(frozen=True)
class Fences:
    """How far from each group's centre its own rows reach."""

    shapes: Shapes
    reach: Floats

    @classmethod
    def of(cls, cloud: Cloud, labels: Ints) -> "Fences":
        """Strays would stretch the shapes and hide in them, so the shapes are found again without them."""
        inside, blur = (
            labels,
            float(np.trace(np.linalg.solve(Shapes.of(cloud, labels).covariance, cloud.blur))),
        )
        for _ in range(_ROUNDS):
            shapes = Shapes.of(cloud, inside)
            own = shapes.distances(cloud.points)[np.arange(len(labels)), labels]
            low, high, tail = np.transpose(
                [
                    np.quantile(np.sqrt(own[labels == k]), [0.25, 0.75, 0.95], method="lower")
                    for k in range(len(shapes.sizes))
                ]
            )
            # A blurred cell may lie anywhere in its blur, so a rare level alone makes no stray.
            reach = np.maximum(high + _FENCE * (high - low), _TAIL * tail) ** 2
            reach += blur + _FENCE**2 * min(blur, 1.0) + FLOOR
            inside = np.where(own > reach[labels], -1, labels)
        return cls(shapes, reach)

    def beyond(self, points: Floats) -> Bools:
        return np.asarray((self.shapes.distances(points) > self.reach).all(axis=1))
