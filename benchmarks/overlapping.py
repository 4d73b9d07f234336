"""Overlapping views beside CrossCat, k-means and the figures of Niu, Dy and Ghahramani (2012).

Usage: python benchmarks/overlapping.py [planted] [prior] [faces] [webkb] [words] --data DIR

A fit has one seed and one chain of 30 draws. Scores are normalised mutual information, under the best one-to-one
match of views to labellings. k-means is told the number of clusters.

planted   1,000 x 100, with ten views of three clusters, from this script's own product of experts
prior     twelve 300 x 24 tables from the prior, by adjusted Rand index, beside a chain started at the truth;
          views with nine tenths of the rows in one cluster are left out
faces     cmu_faces/faces.csv.gz, Tom Mitchell's CMU Face Images at quarter size: four labels, then 960 pixels
webkb     webkb/counts.csv.gz, the four-universities pages of Craven et al. (1998): two labels, then counts of
          the 2,167 words in ten pages or more
words     100 of WebKB's 400 commonest words are predicted from the rest, on 104 new pages
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.vq import kmeans2
from scipy.optimize import linear_sum_assignment

import paintbox as pb
from paintbox.extend import Budget
from paintbox.models.overlapping.chain import Chain
from paintbox.models.overlapping.experts import PRIOR
from paintbox.models.overlapping.polishing import settle
from paintbox.models.overlapping.search import state_for
from paintbox.partitions.distances import adjusted_rand_index, normalised_mutual_information

# The share of columns in a second view, and the published figures for this model and for disjoint views.
OVERLAPS = {"none": (0.0, 0.89, 0.87), "slight": (0.2, 0.81, 0.66), "heavy": (0.8, 0.59, 0.34)}
VOCABULARY, ASKED_WORDS = 400, 100


def planted(share: float, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """1,000 x 100, from a product of experts: ten views of three clusters, each with ten columns of its own."""
    rng = np.random.default_rng(seed)
    labels, home = rng.integers(3, size=(10, 1000)), np.arange(100) // 10
    members = home == np.arange(10)[:, None]
    shared = rng.permutation(100)[: round(100 * share)]
    members[(home[shared] + rng.integers(1, 10, len(shared))) % 10, shared] = True
    precisions, means = rng.uniform(0.5, 2, (10, 3, 100)) * members[:, None], rng.normal(0, 1.5, (10, 3, 100))
    own = np.arange(10)[:, None], labels
    total, weighted = precisions[own].sum(axis=0), (precisions * means)[own].sum(axis=0)
    return pd.DataFrame(rng.normal(weighted / total, total**-0.5)), pd.DataFrame(labels.T)


def matched(clusters: pd.DataFrame, labels: pd.DataFrame) -> "pd.Series[float]":
    """Each labelling's NMI under the best one-to-one match with views; 0 if it is left without one."""
    scores = np.zeros((labels.shape[1], max(clusters.shape[1], labels.shape[1])))
    for i, j in np.ndindex(labels.shape[1], clusters.shape[1]):
        scores[i, j] = normalised_mutual_information(labels.iloc[:, i], clusters.iloc[:, j])
    return pd.Series(scores[linear_sum_assignment(scores, maximize=True)], labels.columns)


def compare(table: pd.DataFrame, labels: pd.DataFrame, options: dict[str, Any]) -> Iterator[str]:
    def shown(scores: "pd.Series[float]") -> str:
        each = ", ".join(f"{label} {score:.3f}" for label, score in scores.items())
        return f"mean NMI {scores.mean():.3f}" if len(scores) > 2 else each

    for model in (pb.OverlappingViews(), pb.CrossCat()):
        started = time.process_time()
        clusters = pb.fit(table, model, **options).clusters
        cost = f"{clusters.shape[1]} views, {time.process_time() - started:.0f} CPU s"
        yield f"  {type(model).__name__}: {shown(matched(clusters, labels))}; {cost}"
    points = table.to_numpy(dtype=float)
    found = {k: kmeans2(points, k, minit="++", seed=0)[1] for k in set(labels.nunique())}
    scores = {
        name: normalised_mutual_information(truth, found[truth.nunique()]) for name, truth in labels.items()
    }
    yield f"  k-means, told the number of clusters: {shown(pd.Series(scores))}"


def planted_tables(data: Path, options: dict[str, Any]) -> Iterator[str]:
    for name, (share, overlapping, disjoint) in OVERLAPS.items():
        yield f"Overlap {name} (published, on other tables: {overlapping}, and {disjoint} for disjoint views)"
        yield from compare(*planted(share, options["seed"]), options)


def from_the_prior(data: Path, options: dict[str, Any]) -> Iterator[str]:
    """Tables of 300 x 24. A chain started at the truth shows how much of each view the data can tell."""
    laws = {"rows": pb.DirichletProcess(0.6), "columns": pb.IndianBuffet(1.3, 1.0, 0.0)}
    model, found = pb.OverlappingViews(**laws, types=dict.fromkeys(range(24), "real")), []
    for seed in range(100, 112):
        rng = np.random.default_rng(seed)
        members = model.columns.sample(24, seed=rng).to_binary().T.astype(bool)
        labels = np.array([model.rows.sample(300, seed=rng) for _ in members], int).reshape(-1, 300)
        totals = np.zeros((2, 300, 24))
        for held, own in [(True, np.zeros(300, int)), *zip(members, labels, strict=True)]:
            precisions = rng.gamma(PRIOR.shape, 1 / PRIOR.rate, (own.max() + 1, 24))
            totals += (
                held * np.stack([precisions, rng.normal(0, np.sqrt(precisions / PRIOR.strength))])[:, own]
            )
        fit = pb.fit(rng.normal(totals[1] / totals[0], totals[0] ** -0.5), model, **options)
        chain = Chain(fit.sampler, state_for(fit.sampler, members, labels, rng), rng)
        rivals = fit.clusters.to_numpy().T, settle(chain, 100, Budget()).state.labels
        for held, truth in zip(members, labels, strict=True):
            if np.bincount(truth).max() < 0.9 * len(truth):
                best = [
                    max((adjusted_rand_index(truth, one) for one in rival), default=0) for rival in rivals
                ]
                found.append((np.searchsorted([3, 8], held.sum(), side="right"), *best))
    for size, group in pd.DataFrame(found).groupby(0):
        yield (
            f"{len(group)} views of {['1-2', '3-7', '8 or more'][size]} columns: adjusted Rand index "
            f"{group[1].mean():.2f}; started at the truth {group[2].mean():.2f}"
        )


def faces(data: Path, options: dict[str, Any]) -> Iterator[str]:
    frame = pd.read_csv(data / "cmu_faces" / "faces.csv.gz")
    yield "Faces (published: identity 0.89, pose 0.57)"
    yield from compare(frame.iloc[:, 4:], frame.iloc[:, :2], options)


def web_pages(data: Path, options: dict[str, Any]) -> Iterator[str]:
    frame = pd.read_csv(data / "webkb" / "counts.csv.gz")
    yield "WebKB as presence (published: university 0.85, page type 0.70)"
    yield from compare(frame.iloc[:, 2:] > 0, frame.iloc[:, :2], options)


def words(data: Path, options: dict[str, Any]) -> Iterator[str]:
    """On a tenth of the pages, held out, the joint probability of some common words given the others."""
    table = pd.read_csv(data / "webkb" / "counts.csv.gz").iloc[:, 2:] > 0
    table = table[table.sum().nlargest(VOCABULARY).index]
    rng = np.random.default_rng(options["seed"])
    held = rng.permutation(len(table)) < len(table) // 10
    train, test = table[~held], table[held]
    asked = list(rng.choice(table.columns, ASKED_WORDS, replace=False))
    yield f"WebKB: log loss in nats a word, for {ASKED_WORDS} words of {len(test)} new pages given their others"
    for model in (pb.OverlappingViews(), pb.CrossCat()):
        scores = pb.fit(train, model, **options).logpdf(
            test, given=table.columns.difference(asked), states=10
        )
        yield f"  {type(model).__name__}: {-scores.mean() / ASKED_WORDS:.4f}"
    shares = (train[asked].sum().to_numpy() + 0.5) / (len(train) + 1)
    yield f"  each word's own frequency: {-np.log(np.where(test[asked], shares, 1 - shares)).mean():.4f}"


PARTS = {
    "planted": planted_tables,
    "prior": from_the_prior,
    "faces": faces,
    "webkb": web_pages,
    "words": words,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["planted"], help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--data", type=Path, default=Path("data"), help="holds cmu_faces/ and webkb/")
    for name, default in {"chains": 1, "warmup": None, "draws": 30, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = vars(parser.parse_args())
    parts, data = options.pop("parts"), options.pop("data")
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}; choose among {', '.join(PARTS)}")
    warnings.simplefilter("ignore", pb.ConvergenceWarning)
    for part in parts:
        for line in PARTS[part](data, options | {"workers": 1, "progress": False}):
            print(line, flush=True)


if __name__ == "__main__":
    main()
