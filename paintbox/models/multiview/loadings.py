"""One table of loadings for all the draws, whatever their factors' number, signs and rotation."""

from collections.abc import Sequence

import numpy as np

from paintbox.models.multiview.state import FactorDraw
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable

WEAKEST = 0.2  # the least sum of squared loadings: that of two columns correlated by 0.1
CARRIED = 0.15  # the loading that at least two columns must have
_ROUNDS = 50


def normal_primitives(table: EncodedTable) -> Ints:
    """The primitives that take part in the factors."""
    return np.flatnonzero([primitive._takes_factors for primitive in table.primitives])


def loadings(table: EncodedTable, draws: Sequence[FactorDraw], factors: int | None) -> Floats:
    """Shape (columns, factors), with as many factors as show unless their number is given."""
    columns = table.primitive_columns[normal_primitives(table)]
    stacked = np.hstack([_correlations(draw, columns) for draw in draws]) / np.sqrt(len(draws))
    most = max(draw.loadings.shape[1] for draw in draws)
    found = _varimax(_principal_axes(stacked, most, factors is not None)) if stacked.size else stacked[:, :0]
    if factors is None:
        found = found[:, (np.abs(found) >= CARRIED).sum(axis=0) >= 2]
    result = np.zeros((len(table.columns), found.shape[1] if factors is None else factors))
    for place, factor in enumerate(sorted(found.T, key=lambda factor: -float(factor @ factor))):
        result[columns, place] = factor * np.sign(factor[np.abs(factor).argmax()])
    return result


def _correlations(draw: FactorDraw, columns: Ints) -> Floats:
    """Between each normal primitive and each factor, within clusters."""
    width = draw.variances.shape[1]
    shares = np.array([np.bincount(labels, minlength=width) / len(labels) for labels in draw.labels])
    noise = (shares[draw.views[columns], :width] * draw.variances).sum(axis=1)
    return np.asarray(draw.loadings / np.sqrt(noise + (draw.loadings**2).sum(axis=1))[:, None])


def _principal_axes(stacked: Floats, most: int, keep_all: bool) -> Floats:
    """Few factors that give the entries of ``stacked @ stacked.T`` off its diagonal.

    The diagonal also holds the factors that one column carries, which the data cannot tell from its noise.
    """
    basis = np.random.default_rng(0).standard_normal((len(stacked), min(len(stacked), 2 * most + 30)))
    for _ in range(4):  # the leading subspace, so that no matrix is columns x columns
        basis = np.linalg.qr(stacked @ (stacked.T @ basis))[0]
    inside, diagonal = basis.T @ stacked, (stacked**2).sum(axis=1)
    product, excess = inside @ inside.T, diagonal * (not keep_all)
    for _ in range(_ROUNDS):
        values, vectors = np.linalg.eigh(product - (basis.T * excess) @ basis)
        values, vectors = values[-most:].clip(min=0), vectors[:, -most:]
        axes = (basis @ vectors * np.sqrt(values))[:, values > (1e-9 if keep_all else WEAKEST / 2)]
        excess = (diagonal - (axes**2).sum(axis=1)).clip(min=0)
    return np.asarray(axes if keep_all else axes[:, (axes**2).sum(axis=0) > WEAKEST])


def _varimax(axes: Floats) -> Floats:
    """The rotation whose squared loadings vary most (Kaiser 1958), by the best angle for each pair in turn."""
    axes = axes.copy()
    for _ in range(_ROUNDS):
        largest = 0.0
        for first, second in zip(*np.triu_indices(axes.shape[1], 1), strict=True):
            pair = axes[:, first] + 1j * axes[:, second]
            angle = float(np.angle((pair**4).sum() - (pair**2).sum() ** 2 / len(pair))) / 4
            pair *= np.exp(-1j * angle)
            axes[:, first], axes[:, second], largest = pair.real, pair.imag, max(largest, abs(angle))
        if largest < 1e-6:
            break
    return axes
