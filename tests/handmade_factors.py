"""Fits of the factor model made from random draws, and their answers worked out by plain enumeration."""

import itertools
from functools import partial
from types import SimpleNamespace

import numpy as np
from handmade import CONCENTRATION, DISCOUNT, HYPERS, Restaurant
from scipy import special, stats

from paintbox.inference.chains import Chains
from paintbox.models.crosscat.findings import Findings
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.multiview.predictor import MultiviewPredictor
from paintbox.models.multiview.state import FactorDraw
from paintbox.samplers.likelihoods.layout import CATEGORICAL, NORMAL
from paintbox.tables import encode_table


def make_draw(table, views, labels, factors, rng, *, tails=5.0, loadings=None):
    normals = sum(primitive.kind == NORMAL for primitive in table.primitives)
    shape = normals, np.max(labels) + 1
    return FactorDraw(
        np.array(views, np.uint8),
        np.array(labels, np.uint8),
        np.tile([CONCENTRATION, DISCOUNT], (len(labels), 1)),
        np.ones(2),
        np.array([HYPERS[primitive.kind] for primitive in table.primitives]),
        np.empty((0, len(table.frame)), np.float32),
        rng.normal(0, 0.6, (normals, factors)) if loadings is None else np.array(loadings, float),
        rng.normal(0, 0.7, shape),
        rng.uniform(0.15, 0.6, shape),
        np.array([tails]),
    )


def make_fit(frame, types, states, *, factors=None, seed=0, **options):
    """One chain. A state is each column's view, each view's labels, and the number of factors."""
    table, rng = encode_table(frame, types), np.random.default_rng(seed)
    return fit_of(table, [make_draw(table, *state, rng, **options) for state in states], factors)


def fit_of(table, draws, factors=None):
    chains = Chains({"log_joint": np.zeros((1, len(draws)))}, [draws], 1, 10, "requested draws")
    model, run = (
        SimpleNamespace(rows=Restaurant(), factors=factors, _predictor=MultiviewPredictor),
        SimpleNamespace(chains=chains, draws=len(draws)),
    )
    return CrossCatFit(model, SimpleNamespace(table=table, findings=partial(Findings.of, table)), run)


def terms(table, draw, cells, without=None):
    """For each choice of clusters: the choice, its log weight with the discrete cells, and the normals' t."""
    others = np.arange(len(table.frame)) != without
    views, kinds = draw.views[table.primitive_columns], np.array([one.kind for one in table.primitives])
    for choice in itertools.product(*(range(labels.max() + 2) for labels in draw.labels)):
        members = [(labels == k) & others for labels, k in zip(draw.labels, choice, strict=True)]
        new = [k > labels.max() for labels, k in zip(draw.labels, choice, strict=True)]
        if any(not rows.any() and not fresh for rows, fresh in zip(members, new, strict=True)):
            continue
        weight, means, variances = 0.0, [], []
        for labels, rows, fresh in zip(draw.labels, members, new, strict=True):
            seats = CONCENTRATION + DISCOUNT * len(set(labels[others])) if fresh else rows.sum() - DISCOUNT
            weight += np.log(seats / (others.sum() + CONCENTRATION))
        for number, (view, source) in enumerate(zip(views, table.primitive_sources, strict=True)):
            held, x, hypers = (
                table.cells[source, members[view]].astype(float),
                cells[source],
                draw.hypers[number],
            )
            held = held[~np.isnan(held)]
            if kinds[number] == NORMAL:
                at = len(means), choice[view]
                means.append(hypers[0] if new[view] else draw.means[at])
                variances.append(hypers[3] * (1 + 1 / hypers[1]) if new[view] else draw.variances[at])
            elif kinds[number] == CATEGORICAL and not np.isnan(x):
                prior = hypers[0] * np.array(table.primitives[number].shares)
                weight += np.log(((held == x).sum() + prior[int(x)]) / (len(held) + prior.sum()))
            elif not np.isnan(x):
                rate = hypers[0] / hypers[1] + len(held)
                weight += stats.nbinom.logpmf(x, hypers[0] + held.sum(), rate / (1 + rate))
        yield choice, weight, np.array(means), draw.loadings @ draw.loadings.T + np.diag(variances)


def log_joints(table, draw, cells, without=None):
    """Of one row's cells and each choice of clusters. Intervals are integrated numerically."""
    normals = [number for number, one in enumerate(table.primitives) if one.kind == NORMAL]
    low = cells[table.primitive_sources[normals]]
    high = cells[[table.primitive_sources[n] + table.primitives[n].sources - 1 for n in normals]]
    exact, bins, tails, found = low == high, low < high, draw.tails[0], {}
    for choice, weight, mean, shape in terms(table, draw, cells, without):
        inner, across, errors = shape[np.ix_(exact, exact)], shape[np.ix_(bins, exact)], (low - mean)[exact]
        if exact.any():
            weight += stats.multivariate_t.logpdf(low[exact], mean[exact], inner, df=tails)
        if bins.any():
            solved, df = np.linalg.solve(inner, errors), tails + exact.sum()
            left = shape[np.ix_(bins, bins)] - across @ np.linalg.solve(inner, across.T)
            centre, left = mean[bins] + across @ solved, left * (tails + errors @ solved) / df
            weight += np.log(_box(low[bins] - centre, high[bins] - centre, left, df))
        found[choice] = weight
    return found


def log_density(fit, rows):
    """Of new rows, in the columns' units."""
    table, (cells, log_jacobian) = fit._table, fit._table.encode(rows)
    each = [[list(log_joints(table, draw, row).values()) for row in cells.T] for draw in fit.kept()]
    totals = [special.logsumexp(one, axis=1) for one in each]
    return special.logsumexp(totals, axis=0) - np.log(len(each)) + log_jacobian.sum(axis=0)


def _box(low, high, shape, df):
    if len(low) == 1:
        return float(np.diff(stats.t.cdf(np.append(low, high) / np.sqrt(shape[0, 0]), df))[0])
    law = stats.multivariate_t(np.zeros(len(low)), shape, df=df)
    return max(
        law.cdf(high.clip(max=1e3), lower_limit=low.clip(min=-1e3), maxpts=2000, random_state=0), 1e-300
    )
