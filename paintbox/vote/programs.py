"""The quadratic programs of CqBoost and MinCq: the least second moment of the margin, for a given mean.

`agreement[i, j]` is voter j's output on row i times that row's label. Weights are signed: a negative one
belongs to the voter's opposite. No solver is taken at its word. Any vector u bounds the optimum from below by
(2 min(u . margins) - |u|^2) / rows, the minimum being a linear program over the feasible weights, and an
answer is accepted only if it is feasible and close to such a bound.
"""

import numpy as np
from scipy.linalg import qr
from scipy.optimize import lsq_linear, nnls

from paintbox.samplers.arrays import Floats

# The mean margin is held by one heavy row of a least-squares problem. The first weight meets it in one solve.
# The others need several, but lose fewer digits where the voters are nearly alike.
PENALTIES, CORRECTIONS = (1e4, 1e2, 1e1), 30
FEASIBLE = 1e-7  # the mean margin's relative error
# Columns that enter in one round. Each round solves afresh, so a few large rounds beat many small ones.
BATCH = 256


class SolverError(RuntimeError):
    """A solver gave up, or its answer failed the checks."""


def largest_margin(agreement: Floats, *, box: bool = False) -> float:
    """The largest mean margin of CqBoost's weights or, with `box`, of MinCq's."""
    strengths = np.abs(agreement.mean(axis=0))
    return float(strengths.mean() if box else strengths.max())


def solve_cqboost(
    agreement: Floats, margin: float, *, tol: float, absolute: bool = False, guess: Floats | None = None
) -> Floats:
    """Weights with sum |w| <= 1, by column generation over the voters and their opposites.

    It stops once the duality gap is at most `tol` times the objective. With `absolute`, columns enter one at a
    time until the gap is at most `tol` itself. `guess` is the answer for a larger margin: if its sum was not
    at the limit, it needs only scaling.
    """
    voters = agreement.shape[1]
    means = agreement.mean(axis=0)
    if guess is not None and _has_room(guess):
        weights: Floats = guess * (margin / (means @ guess))
        if _has_room(weights) and _cqboost_gap(agreement, margin, weights, tol, absolute)[0] <= tol:
            return weights

    columns = np.hstack([agreement, -agreement])
    batch = 1 if absolute else BATCH
    chosen = np.argsort(-np.append(means, -means), kind="stable")[:batch]
    for penalty in PENALTIES:
        while True:
            shares = np.bincount(chosen, _restricted_optimum(columns[:, chosen], margin, penalty), 2 * voters)
            weights = np.subtract(shares[:voters], shares[voters:], dtype=np.float64)
            gap, prices = _cqboost_gap(agreement, margin, weights, tol, absolute)
            if gap <= tol:
                return weights
            if len(chosen) == 2 * voters:
                break
            unused = np.setdiff1d(np.arange(2 * voters), chosen)
            chosen = np.append(chosen, unused[np.argsort(prices[unused], kind="stable")[:batch]])
    raise _not_optimal("CqBoost", margin, gap, tol)


def solve_mincq(agreement: Floats, margin: float, *, tol: float) -> Floats:
    """Weights with every |w| <= 1 / voters, by bounded least squares."""
    for penalty in PENALTIES:
        weights = _box_optimum(agreement, margin, penalty)
        margins = agreement @ weights
        free = np.abs(weights) * len(weights) < 1 - 1e-12
        cleaned = _without_rounding(agreement[:, free], margins)
        lower = max(_box_bound(agreement, margin, margins), _box_bound(agreement, margin, cleaned))
        gap = 1 - lower / float(np.mean(margins**2))
        if gap <= tol:
            return weights
    raise _not_optimal("MinCq", margin, gap, tol)


def _has_room(weights: Floats) -> bool:
    return bool(np.abs(weights).sum() < 1 - 1e-12)


def _restricted_optimum(columns: Floats, margin: float, penalty: float) -> Floats:
    """The best shares of these columns. The least |B q| on the simplex is nnls([1; B], [1; 0]), normalised."""
    rows, count = columns.shape
    means = columns.mean(axis=0)
    system, target = np.zeros((rows + 2, count + 1)), np.zeros(rows + 2)
    system[0, count] = -penalty  # a slack, since the mean may exceed the margin
    system[1, :count] = target[1] = 1
    system[2:, :count] = columns / (margin * np.sqrt(rows))
    aim = margin
    for _ in range(CORRECTIONS):
        system[0, :count] = penalty * (means - aim) / margin
        try:
            found = nnls(system, target, maxiter=50 * (rows + count))[0][:count]
        except (RuntimeError, np.linalg.LinAlgError) as error:
            raise SolverError(f"CqBoost's solver failed at margin={margin:g}: {error}") from error
        if not (found.min() >= 0 and 0 < found.sum() < np.inf):
            raise SolverError(f"CqBoost's solver gave weights that are no distribution at margin={margin:g}.")
        shares: Floats = found / found.sum()
        if means @ shares >= margin * (1 - FEASIBLE) - np.finfo(float).eps:
            return shares
        aim += margin - means @ shares  # a penalty always falls a little short
    raise _not_feasible("CqBoost", margin, means @ shares)


def _box_optimum(agreement: Floats, margin: float, penalty: float) -> Floats:
    rows, voters = agreement.shape
    means = agreement.mean(axis=0)
    system = np.vstack([penalty * means, agreement / np.sqrt(rows)]) / (margin * voters)
    target = np.append(penalty, np.zeros(rows))
    for _ in range(CORRECTIONS):
        try:
            found = lsq_linear(system, target, (-1, 1), method="bvls", tol=1e-15, max_iter=50 * voters).x
        except np.linalg.LinAlgError as error:
            raise SolverError(f"MinCq's solver failed at margin={margin:g}: {error}") from error
        weights: Floats = np.clip(found, -1, 1) / voters
        shortfall = 1 - means @ weights / margin
        if abs(shortfall) <= FEASIBLE:
            return weights
        target[0] += penalty * shortfall
    raise _not_feasible("MinCq", margin, means @ weights)


def _cqboost_gap(
    agreement: Floats, margin: float, weights: Floats, tol: float, absolute: bool
) -> tuple[float, Floats]:
    """How far the objective may be above the optimum, and the price of each voter, then of each opposite."""
    margins = agreement @ weights
    second = float(margins @ margins) / len(margins)
    unit = 1.0 if absolute else second
    lower, prices = _simplex_bound(agreement, margin, margins)
    if second - lower > tol * unit:
        used = (agreement * np.sign(weights))[:, weights != 0]
        directions = used if _has_room(weights) else used[:, 1:] - used[:, :1]
        sharper = _simplex_bound(agreement, margin, _without_rounding(directions, margins))
        if sharper[0] > lower:
            lower, prices = sharper
    return (second - lower) / unit, prices


def _simplex_bound(agreement: Floats, margin: float, margins: Floats) -> tuple[float, Floats]:
    """A lower bound on CqBoost's optimum, and the columns' prices: the cheapest has the largest edge."""
    means, costs = agreement.mean(axis=0), 2 * (margins @ agreement) / len(margins)
    excess, costs = np.append(means, -means) - margin, np.append(costs, -costs)
    # The margin's multiplier is the slope, at 0, of the lower hull of the points (excess, cost). Any slope
    # gives a valid bound, so the search may end anywhere.
    prices, below, above = costs, costs.argmin(), excess.argmax()
    for _ in range(50 if excess[below] < 0 <= excess[above] else 0):
        prices = costs - excess * max(0.0, (costs[above] - costs[below]) / (excess[above] - excess[below]))
        cheapest = prices.argmin()
        if prices[cheapest] >= min(prices[below], prices[above]):
            break
        below, above = (cheapest, above) if excess[cheapest] < 0 else (below, cheapest)
    return float(prices.min() - margins @ margins / len(margins)), prices


def _box_bound(agreement: Floats, margin: float, margins: Floats) -> float:
    """A lower bound on MinCq's optimum. Its linear program is a fractional knapsack."""
    rows, voters = agreement.shape
    means, costs = agreement.mean(axis=0), 2 * (margins @ agreement) / rows
    useful = means != 0
    ratios = costs[useful] / means[useful]
    order = np.argsort(ratios)
    reached = (2 * np.cumsum(np.abs(means[useful])[order]) - np.abs(means).sum()) / voters
    slope = ratios[order[min(int(np.searchsorted(reached, margin)), len(order) - 1)]]
    return float(slope * margin - np.abs(costs - slope * means).mean() - margins @ margins / rows)


def _without_rounding(directions: Floats, margins: Floats) -> Floats:
    """`margins`, moved until they are orthogonal, but for a constant, to each direction that they could take.

    That holds at the optimum. But margins are sums of terms near 1, so they carry errors of 1e-16: the size of
    the whole objective at a margin of 1e-8, which would leave nothing of the bound.
    """
    if not directions.shape[1]:
        return margins
    basis = qr(directions, mode="economic", check_finite=False)[0]
    along, ones = margins @ basis, basis.sum(axis=0)
    if ones @ ones > 0:
        along = along - ones * (ones @ along) / (ones @ ones)
    return np.asarray(margins - basis @ along)


def _not_feasible(name: str, margin: float, reached: float) -> SolverError:
    return SolverError(f"{name}'s solver reached a mean margin of {reached:.8g}, not margin={margin:.8g}.")


def _not_optimal(name: str, margin: float, gap: float, tol: float) -> SolverError:
    return SolverError(
        f"{name}'s solver stopped short of the optimum at margin={margin:g}: the duality gap is {gap:.2g}, "
        f"above tol={tol:g}. Use a larger margin or a larger tol."
    )
