"""Images, embeddings and text: default fits that are told some of what is known, with peers in the same run.

    python benchmarks/knowledge.py mfeat given nothing reuters --data DIR --seeds 0 1 2

mfeat    2,000 digits in six sources, with views=1: told nothing more, told ten, and given five labels a class
given    another clustering than the one known: the stick figures' lower pose, and the faces' pose
nothing  two known clusterings from one fit: stick figures, faces and WebKB. Each is scored by its best view's segments
reuters  600 documents in five languages, from sparse matrices, with views=1

Scores are means over the seeds, and times are the most CPU seconds of a fit, on one thread. Peers are told the numbers
of groups, but for AutoNR, which gets at most 4 subspaces of 25 clusters and 3 repetitions, or it runs for too long.
Accuracy is over the unlabelled rows; a row in a segment with no label counts as wrong. DIR
holds mfeat/, cmu_faces/, webkb/ and reuters600/, as for digits.py, overlapping.py and reuters.py; and
stickfigures/stickfigures.csv.gz, of Günnemann et al. (2014) as in the clustpy package: two labels, then 400 pixels. The
peers need scikit-learn, mvlearn and clustpy; --peers chooses whether to run them, or only them.
"""

import argparse
import resource
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.preprocessing import normalize, scale

import paintbox as pb

Scores = dict[str, float]
Trials = Iterator[tuple[str, Callable[[int], Scores]]]  # a name that starts with "peer" is one's


def fit(table, seed: int, **options) -> pb.CrossCatFit:
    return pb.fit(table, pb.Multiview(**options), workers=1, progress=False, seed=seed)


def k_means(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    return KMeans(count, n_init=10, random_state=seed).fit_predict(points)


def scored(found: pb.CrossCatFit, truth: pd.Series) -> Scores:
    labels, told = found.segments().labels, found.segments(truth.nunique()).labels
    return {
        "segments": labels.nunique(),
        "ARI": ari(labels, truth),
        "NMI": nmi(labels, truth),
        "ARI told": ari(told, truth),
        "settled": found.diagnostics().settled,
    }


def labelled(data: Path, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cells, and two known clusterings."""
    file, labels = {
        "stick figures": ("stickfigures/stickfigures.csv.gz", 2),
        "faces": ("cmu_faces/faces.csv.gz", 4),
        "WebKB": ("webkb/counts.csv.gz", 2),
    }[name]
    table = pd.read_csv(data / file)
    return table.iloc[:, labels:], table.iloc[:, :2]


def mfeat(data: Path) -> Trials:
    names = ("fou", "fac", "kar", "pix", "zer", "mor")
    sources = [pd.read_csv(data / "mfeat" / f"{name}.csv.gz").to_numpy(float) for name in names]
    digits = pd.read_csv(data / "mfeat" / "labels.csv")["label"]

    def few_labels(seed: int) -> Scores:
        known = digits.groupby(digits).sample(5, random_state=seed)
        found = fit(sources, seed, labels=known)
        right = {
            title: (np.array(segments.names)[segments.labels] == digits.astype(str)).drop(known.index).mean()
            for title, segments in (("accuracy", found.segments()), ("accuracy told", found.segments(10)))
        }
        return {"segments": len(found.segments().names), **right}

    def balanced(seed: int) -> Scores:
        points = np.hstack([scale(one) / np.sqrt(one.shape[1]) for one in sources])
        return {"ARI told": ari(k_means(PCA(30, random_state=seed).fit_transform(points), 10, seed), digits)}

    def mvlearn(name: str, seed: int, **options) -> Scores:
        from mvlearn import cluster

        method = getattr(cluster, name)(
            n_clusters=10, affinity="nearest_neighbors", random_state=seed, **options
        )
        return {"ARI told": ari(method.fit_predict([scale(one) for one in sources]), digits)}

    yield "mfeat", lambda seed: scored(fit(sources, seed, views=1), digits)
    yield "mfeat, five labels a class", few_labels
    yield "peer: k-means on balanced components", balanced
    yield "peer: mvlearn's spectral", lambda seed: mvlearn("MultiviewSpectralClustering", seed, max_iter=3)
    yield "peer: mvlearn's co-regularised", lambda seed: mvlearn("MultiviewCoRegSpectralClustering", seed)


def given(data: Path) -> Trials:
    for name in ("stick figures", "faces"):
        cells, truths = labelled(data, name)
        known, other = truths.iloc[:, 0], truths.iloc[:, 1]

        def ours(seed: int, cells=cells, known=known, other=other) -> Scores:
            return scored(fit(cells.assign(known=known), seed, adjust_for=["known"]), other)

        def residuals(seed: int, cells=cells, known=known, other=other) -> Scores:
            labels = k_means(cells - cells.groupby(known).transform("mean"), other.nunique(), seed)
            return {"NMI": nmi(labels, other), "ARI told": ari(labels, other)}

        yield f"{name}, given {known.name}", ours
        yield f"peer: k-means on the residuals of {name}", residuals


def nothing(data: Path) -> Trials:
    for name in ("stick figures", "faces", "WebKB"):
        cells, truths = labelled(data, name)

        def best(clusterings, truths=truths) -> Scores:
            return {
                f"NMI {title}": max(nmi(one, truth) for one in clusterings) for title, truth in truths.items()
            }

        def ours(seed: int, name=name, cells=cells, best=best) -> Scores:
            found = fit(cells, seed)
            scores = best([found.segments(view=view).labels for view in found.clusters])
            if name == "WebKB":
                lengths = np.log(cells.sum(axis=1))
                between = lengths.groupby(found.segments().labels).transform("mean").var()
                scores["log length explained"] = between / lengths.var()
            return {**scores, "views": found.clusters.shape[1], "settled": found.diagnostics().settled}

        def clustpy(method: str, seed: int, name=name, cells=cells, truths=truths, best=best) -> Scores:
            from clustpy import alternative

            points = TfidfTransformer().fit_transform(cells).toarray() if name == "WebKB" else cells
            counts = [truths.nunique().tolist()] * (method == "NrKmeans")
            limits = {} if counts else {"nrkmeans_repetitions": 3, "max_subspaces": 4, "max_n_clusters": 25}
            estimator = getattr(alternative, method)(*counts, random_state=seed, **limits)
            return best(estimator.fit(PCA(30, random_state=seed).fit_transform(points)).labels_.T)

        yield name, ours
        for method in ("NrKmeans", "AutoNR"):
            yield f"peer: {method} on 30 components of {name}", lambda seed, m=method, f=clustpy: f(m, seed)


def reuters(data: Path) -> Trials:
    sources = [
        sparse.load_npz(data / "reuters600" / f"{name}.npz") for name in ("en", "fr", "de", "it", "es")
    ]
    topics = pd.read_csv(data / "reuters600" / "labels.csv")["label"]

    def ours(seed: int) -> Scores:
        scores = scored(fit(sources, seed, views=1), topics)
        return {**scores, "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6}

    def lsa(dimensions: int, seed: int) -> Scores:
        weighted = TfidfTransformer().fit_transform(abs(sparse.hstack(sources)))
        points = normalize(TruncatedSVD(dimensions, random_state=seed).fit_transform(weighted))
        return {"ARI told": ari(k_means(points, topics.nunique(), seed), topics)}

    yield "Reuters", ours
    for dimensions in (12, 100, 256):
        yield f"peer: k-means on {dimensions} LSA dimensions", lambda seed, d=dimensions: lsa(d, seed)


def main() -> None:
    parts = {"mfeat": mfeat, "given": given, "nothing": nothing, "reuters": reuters}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--peers", choices=["too", "no", "only"], default="too")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name, trial in (one for part in options.parts for one in parts[part](options.data)):
        if options.peers == ("no" if name.startswith("peer") else "only"):
            continue
        scores, seconds = [], []
        for seed in options.seeds:
            started = time.process_time()
            scores.append(trial(seed))
            seconds.append(time.process_time() - started)
        figures = (
            f"{title} {own.mean():.3f} ({own.min():.2f} to {own.max():.2f})"
            for title, own in pd.DataFrame(scores).items()
        )
        print(f"{name}: {'; '.join(figures)}; {max(seconds):.0f} s", flush=True)


if __name__ == "__main__":
    main()
