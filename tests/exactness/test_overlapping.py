"""Geweke's test of overlapping views: with the cells redrawn after each sweep, the chain must follow the prior."""

import numpy as np
import pandas as pd
from scipy import special, stats

import paintbox as pb
from paintbox.models.overlapping import chain as moves
from paintbox.models.overlapping.search import state_for
from paintbox.samplers.overlapping.state import ExpertPrior

from .harness import Comparison

ROWS, LEVELS, FIRST = 3, (0, 0, 2, 3), (0, 2, 4, 5, 8)
PRIOR = ExpertPrior(shape=2.0, rate=1.5, strength=0.8, spread=1.3)
CONCENTRATION, DISCOUNT, MASSES, ALPHAS = 1.5, 0.2, (0.4, 1.0), (0.5, 2.0)


def redraw(views, cells, rng):
    """The normalised product of experts, written out plainly. One cell stays missing."""
    own = views.experts[np.arange(len(views.labels))[:, None], :, views.labels]  # (views, rows, slots)
    totals = np.where(np.repeat(views.members, np.diff(FIRST), axis=1)[:, None], own, 0).sum(axis=0)
    cells[:2] = (
        totals[:, [1, 3]] / totals[:, [0, 2]] + rng.normal(size=(ROWS, 2)) / totals[:, [0, 2]] ** 0.5
    ).T
    cells[2] = totals[:, 4] > rng.logistic(size=ROWS)
    cells[3] = (totals[:, 5:] + rng.gumbel(size=(ROWS, 3))).argmax(axis=1)
    cells[1, 0] = np.nan


def geweke(sweeps, believed=PRIOR):
    rng = np.random.default_rng(0)
    model = pb.OverlappingViews(
        rows=pb.DirichletProcess(pb.priors.Uniform(*ALPHAS)),
        columns=pb.IndianBuffet(pb.priors.Uniform(*MASSES), CONCENTRATION, DISCOUNT),
        types=dict(enumerate(["real", "real", "category", "category"])),
    )
    sampler = model.bind(pd.DataFrame([[0.1, 0.5, 0, 0], [0.7, 0.2, 1, 1], [0.3, 0.9, 1, 2]]), "search")
    chain = moves.Chain(
        sampler, state_for(sampler, np.zeros((0, 4), bool), np.zeros((0, ROWS), int), rng), rng
    )
    chain.problem = chain.problem._replace(prior=believed)
    records = []
    for _ in range(sweeps + 100):
        redraw(chain.views, chain.problem.cells, rng)
        chain.sweep()
        members, labels, clusters, experts = chain.views
        first = experts[np.arange(len(labels)), :, labels[:, 0]]
        records.append(
            (
                members.copy(),
                labels.copy(),
                clusters.copy(),
                first,
                chain.parameters[:, 0].copy(),
                chain.buffet[0],
            )
        )
    records = records[100:]
    members, labels, clusters, first, alphas = (
        np.concatenate(part) for part in list(zip(*records, strict=True))[:5]
    )
    sweep = np.repeat(np.arange(sweeps), [len(record[0]) for record in records])
    background = np.diff(sweep, prepend=-1) > 0

    def count(chosen):
        return np.bincount(sweep, chosen & ~background)

    found, mass = Comparison(), np.mean(MASSES)
    found.ranks("mass", (np.array([record[5] for record in records]) - MASSES[0]) / np.ptp(MASSES))
    beta = stats.beta(1 - DISCOUNT, CONCENTRATION + DISCOUNT)
    for size in range(1, 5):  # views of this many columns are Poisson in number
        rate = special.comb(4, size) * beta.expect(lambda p, m=size: p ** (m - 1) * (1 - p) ** (4 - m))
        found.mean(f"views of {size}", count(members.sum(axis=1) == size) / 3, mass * rate / 3)
    for column, start in enumerate(FIRST[:-1]):
        found.mean(f"views of column {column}", count(members[:, column]) / 2, mass / 2)
        for kind, chosen in {"background": background, "view": members[:, column] & ~background}.items():
            held = first[chosen, start : FIRST[column + 1]]
            if LEVELS[column]:
                ranks = special.ndtr(held / PRIOR.spread).T
            else:
                means = held[:, 1] * np.sqrt(PRIOR.strength / held[:, 0])
                ranks = special.gammainc(PRIOR.shape, PRIOR.rate * held[:, 0]), special.ndtr(means)
            for slot, trace in enumerate(ranks):
                found.ranks(f"{kind}, column {column}, slot {slot}", trace)
    grid, views = np.linspace(*ALPHAS, 2001), ~background
    found.ranks("concentration", (alphas[views] - ALPHAS[0]) / np.ptp(ALPHAS))
    found.event("together", labels[views, 0] == labels[views, 2], np.mean(1 / (1 + grid)))
    found.event("all apart", clusters[views] == 3, np.mean(grid**2 / (1 + grid) / (2 + grid)))
    return found


def test_the_sweep_keeps_the_joint_distribution():
    geweke(6_000).assert_exact()


def test_the_product_without_its_normaliser_is_caught(monkeypatch):
    """As the paper has it, in the move that makes and removes views."""
    exact = moves.log_scores

    def unnormalised(totals, cells, levels):
        return exact(totals, cells, levels) - (0.5 * np.log(totals[..., 0]) if levels == 0 else 0)

    monkeypatch.setattr(moves, "log_scores", unnormalised)
    geweke(1_500).assert_biased()


def test_a_wrong_prior_in_the_kernels_is_caught():
    geweke(500, PRIOR._replace(strength=2.0, spread=0.8)).assert_biased()
