"""The two directions in which segments are best seen apart."""

import numpy as np
from scipy import special

from paintbox.samplers.arrays import Floats, Ints
from paintbox.segments.shapes import Shapes
from paintbox.segments.space import Cloud

_APART = 2.5  # standard deviations between two centres, at which the eye sees two groups
_LOST = 0.7  # a pair is hidden if the plane keeps less than this of its distance
_FLAT = 1e-9  # of the variance


def plane(cloud: Cloud, labels: Ints) -> tuple[Floats, list[int]]:
    """Up to two coordinates for each point, and the groups that they leave on top of one another.

    The groups are numbered from 0, and rows labelled -1 have no say. The axes are Fisher's discriminants, with each
    pair of groups weighted by how well it can be told apart (Loog, Duin and Haeb-Umbach 2001), or else one distant
    group would take the plane for itself. One or two groups leave axes over, which follow the remaining variance.
    """
    shapes, kept = Shapes.of(cloud, labels), labels >= 0
    whiten = np.linalg.inv(np.linalg.cholesky(shapes.covariance)).T
    first, second = np.triu_indices(len(shapes.sizes), 1)
    steps = (shapes.centres[first] - shapes.centres[second]) @ whiten
    distances = np.maximum(np.linalg.norm(steps, axis=1), _FLAT)
    pulls = special.erf(distances / np.sqrt(8)) / distances**2
    axes = np.linalg.eigh((steps.T * pulls) @ steps)[1][:, ::-1][:, : min(2, len(shapes.sizes) - 1)]
    hidden = np.linalg.norm(steps @ axes, axis=1) < np.minimum(_APART, _LOST * distances)

    points = cloud.points - cloud.points[kept].mean(axis=0)
    found = points @ whiten @ axes
    if found.shape[1] < 2:
        rest = (
            points - found @ np.linalg.lstsq(found[kept], points[kept], rcond=None)[0]
            if axes.size
            else points
        )
        variances, others = np.linalg.eigh(rest[kept].T @ rest[kept])
        others = others[:, variances > _FLAT * (points[kept] ** 2).sum()][:, ::-1]
        found = np.column_stack([found, rest @ others])[:, :2]
    return found, np.union1d(first[hidden], second[hidden]).tolist()
