"""Table 1 of Goyal et al. (2017): late fusion on Reuters in five languages, beside MultiviewVote.

    python benchmarks/reuters.py --data DIR --results runs.jsonl    # stop it and run it again to continue
    python benchmarks/reuters.py --data DIR --sizes 300 --repeats 5 --methods Concat_SVM Fusion_Cq
    python benchmarks/reuters.py --data DIR --parts solver

DIR, or DIR/reuters600, holds a sample as en.npz, fr.npz, de.npz, it.npz, es.npz and labels.csv. Or DIR is the
unpacked UCI corpus (data set 259), with EN/Index_FR-EN and so on. That is the collection of Amini, Usunier and
Goutte (2009), for research only; the sample of 600 is that of the repository zskong/Multi-view-data. Needs
scikit-learn, and clarabel for the solver's part.

Five languages are the views. There are 20 repeats of each size, and six topics, each against the rest. A sample
is tested on all that were not trained on, and the full corpus on a fixed 30%.

Mono                     a linear SVM on one view, with C by five-fold accuracy, averaged over the views
Concat_SVM               the same on all columns
Aggreg_P, Aggreg_L       the mean of the five SVMs' scores, or of their labels
Fusion_SVM, Fusion_Cq    LateFusion, with each second level
Concat_tuned             an SVM on all columns with balanced classes and C = 1, cut at its best out-of-fold accuracy
MultiviewVote            the defaults; MultiviewVote_all_rows has holdout=0

Where the paper is silent, rows have unit length in each view, samples and folds are stratified, scores go to the
second level, kernel voters come with their opposites, and CqBoost is solved to its optimum.
"""

import argparse
import io
import json
import sys
import time
import warnings
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import ranksums
from sklearn.datasets import load_svmlight_file
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.preprocessing import normalize
from sklearn.svm import SVC, _libsvm
from threadpoolctl import threadpool_limits

from paintbox import vote
from paintbox.vote.fusion import COSTS, svm_path

LANGUAGES = {
    "en": "EN",
    "fr": "FR",
    "de": "GR",
    "it": "IT",
    "es": "SP",
}  # the sample's names, and the corpus's
PAPER = ["Mono", "Concat_SVM", "Aggreg_P", "Aggreg_L", "Fusion_SVM", "Fusion_Cq"]
METHODS = [*PAPER, "Concat_tuned", "MultiviewVote", "MultiviewVote_all_rows"]
SIGNIFICANT, TEST_SHARE = 0.02, 0.3


def read_corpus(folder):
    """A view's folder has a file for each source language, whose lines are `topic column:value ...`."""
    blocks, topics = [], []
    for view in LANGUAGES.values():
        paths = [folder / view / f"Index_{source}-{view}" for source in LANGUAGES.values()]
        names, cells = [], []
        for path in paths:
            for line in filter(bytes.strip, path.read_bytes().splitlines()):
                topic, *rest = line.split(maxsplit=1)
                names.append(topic.decode())
                cells.append(b" ".join([b"0", *rest]))  # the reader wants a number for a label
        blocks.append(load_svmlight_file(io.BytesIO(b"\n".join(cells)))[0])
        topics.append(names)
        if names != topics[0]:
            raise SystemExit(f"The documents in {folder / view} are not those in {folder / 'EN'}.")
    return blocks, np.array(topics[0])


def bare_svm_path(kernel, labels, costs):
    """`svm_path` without SVC's checks of its input, which take most of the time of these small fits."""
    _libsvm.set_verbosity_wrap(0)
    bounded = True
    for cost in costs:
        if bounded:
            fit = _libsvm.fit(kernel, (labels > 0).astype(float), kernel="precomputed", C=cost)
            duals = -np.bincount(fit[0], fit[3][0], len(labels))
            bounded = np.abs(duals).max() >= cost
        yield duals, -fit[4][0]


class Corpus:
    def __init__(self, folder):
        sample = next((p for p in (folder, folder / "reuters600") if (p / "en.npz").exists()), None)
        full = next(
            (
                p.parents[1]
                for p in [folder / "EN/Index_EN-EN", *folder.glob("*/EN/Index_EN-EN")]
                if p.exists()
            ),
            None,
        )
        if full:
            blocks, self.topics = read_corpus(full)
        elif sample:
            blocks = [sparse.load_npz(sample / f"{language}.npz") for language in LANGUAGES]
            self.topics = pd.read_csv(sample / "labels.csv")["label"].to_numpy()
        else:
            raise SystemExit(f"{folder} holds neither reuters600/en.npz nor EN/Index_EN-EN.")
        self.name = f"{'corpus' if full else 'sample'} of {len(self.topics)}"
        self.X = sparse.hstack([normalize(block) for block in blocks], format="csr")
        ends = np.cumsum([0, *(block.shape[1] for block in blocks)]).tolist()
        self.views = {name: slice(*ends[place : place + 2]) for place, name in enumerate(LANGUAGES)}
        self.pool, self.test = np.arange(len(self.topics)), None
        if full:
            self.pool, self.test = train_test_split(
                self.pool, test_size=TEST_SHARE, stratify=self.topics, random_state=0
            )


class Repeat:
    """One training sample. Its linear kernels serve every task and baseline."""

    def __init__(self, corpus, size, number):
        self.seed, self.views = 1000 * size + number, corpus.views
        train, rest = train_test_split(
            corpus.pool, train_size=size, stratify=corpus.topics[corpus.pool], random_state=self.seed
        )
        test = rest if corpus.test is None else corpus.test
        self.X, self.topics = corpus.X[train], corpus.topics[train]
        self.test_X, self.test_topics = corpus.X[test], corpus.topics[test]

    @cached_property
    def kernels(self):
        """For each view, the training rows and the test rows against the training rows."""
        return [
            [(rows[:, view] @ self.X[:, view].T).toarray() for rows in (self.X, self.test_X)]
            for view in self.views.values()
        ]

    @cached_property
    def concatenated(self):
        return [sum(part) for part in zip(*self.kernels, strict=True)]


class Task:
    """One topic against the rest."""

    def __init__(self, repeat, topic):
        self.repeat = repeat
        self.y, self.truth = np.where(repeat.topics == topic, 1, -1), repeat.test_topics == topic
        self.folds = list(StratifiedKFold(5, shuffle=True, random_state=repeat.seed).split(self.y, self.y))

    def tuned_svm(self, kernel, test_kernel):
        """Test scores of the SVM with the smallest C among those with the best cross-validated accuracy."""
        right = np.zeros(len(COSTS))
        for kept, held in self.folds:
            across = kernel[np.ix_(held, kept)]
            path = bare_svm_path(kernel[np.ix_(kept, kept)], self.y[kept], COSTS)
            right += [((across @ duals + b > 0) == (self.y[held] > 0)).sum() for duals, b in path]
        duals, intercept = next(svm_path(kernel, self.y, [COSTS[right.argmax()]]))
        return test_kernel @ duals + intercept

    def thresholded_svm(self, kernel, test_kernel):
        """Balanced classes and C = 1, with the threshold at which out-of-fold scores are most often right."""
        svm, scores = SVC(kernel="precomputed", class_weight="balanced"), np.zeros(len(self.y))
        for kept, held in self.folds:
            svm.fit(kernel[np.ix_(kept, kept)], self.y[kept])
            scores[held] = svm.decision_function(kernel[np.ix_(held, kept)])
        cuts = (np.sort(scores)[1:] + np.sort(scores)[:-1]) / 2
        right = ((scores > cuts[:, None]) == (self.y > 0)).sum(axis=1)
        best = cuts[right == right.max()]
        return svm.fit(kernel, self.y).decision_function(test_kernel) - best[len(best) // 2]

    @cached_property
    def view_scores(self):
        return np.array([self.tuned_svm(*kernels) for kernels in self.repeat.kernels])

    def estimator(self, method):
        shared = {"views": self.repeat.views, "random_state": self.repeat.seed}
        if method.startswith("Fusion"):
            return vote.LateFusion(second_level="svm" if method == "Fusion_SVM" else "cqboost", **shared)
        return vote.MultiviewVote(**shared, **({} if method == "MultiviewVote" else {"holdout": 0}))

    def run(self, method):
        result = {}
        if method == "Mono":
            scores = self.view_scores
        elif method == "Aggreg_P":
            scores = self.view_scores.mean(axis=0)
        elif method == "Aggreg_L":
            scores = np.sign(self.view_scores).mean(axis=0)
        elif method == "Concat_SVM":
            scores = self.tuned_svm(*self.repeat.concatenated)
        elif method == "Concat_tuned":
            scores = self.thresholded_svm(*self.repeat.concatenated)
        else:
            fitted = self.estimator(method).fit(self.repeat.X, self.y)
            scores = fitted.predict(self.repeat.test_X)
            if method == "MultiviewVote":
                result["certificate"] = float(fitted.certificate(delta=0.05).bound)
        said = np.atleast_2d(scores > 0)  # Mono has a row for each view
        f1 = 2 * (said & self.truth).sum(axis=1) / (said.sum(axis=1) + self.truth.sum())
        return result | {"accuracy": float((said == self.truth).mean()), "f1": float(f1.mean())}


def run_repeat(corpus, size, number, methods):
    repeat, records = Repeat(corpus, size, number), []
    for topic in np.unique(corpus.topics).tolist():
        task = Task(repeat, topic)
        for method in methods:
            start = time.process_time()
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                result = task.run(method)
            for warning in caught:
                print(
                    f"m = {size}, repeat {number}, topic {topic}, {method}: {warning.message}",
                    file=sys.stderr,
                )
            key = {"data": corpus.name, "size": size, "repeat": number, "topic": topic, "method": method}
            records.append(key | result | {"warnings": len(caught), "seconds": time.process_time() - start})
    return records


def read_results(path):
    """A line holds one repeat's records. One cut short by a stop is run again."""
    records = []
    for line in path.read_text().splitlines() if path and path.exists() else []:
        try:
            records += json.loads(line)
        except json.JSONDecodeError:
            print(f"Passing over an unfinished line of {path}.", file=sys.stderr)
    return records


def table(corpus, sizes, repeats, methods, path):
    records = [record for record in read_results(path) if record["data"] == corpus.name]
    if path:
        with path.open("a+b") as file:  # a bad path fails now, and an unfinished line gets its end
            if file.tell() and not path.read_bytes().endswith(b"\n"):
                file.write(b"\n")
    for number in range(repeats):
        for size in sizes:
            done = {r["method"] for r in records if (r["size"], r["repeat"]) == (size, number)}
            if missing := [method for method in methods if method not in done]:
                records += (new := run_repeat(corpus, size, number, missing))
                if path:
                    with path.open("a") as file:
                        print(json.dumps(new), file=file)
                print(f"m = {size}, repeat {number + 1} of {repeats}", file=sys.stderr)
    runs = pd.DataFrame(records).drop_duplicates(["size", "repeat", "topic", "method"])
    report(
        runs[runs["size"].isin(sizes) & runs["method"].isin(methods) & (runs["repeat"] < repeats)], methods
    )


def report(runs, methods):
    means = runs.groupby(["size", "method", "repeat"])[["accuracy", "f1"]].mean()
    columns = [(size, measure) for size in sorted(set(runs["size"])) for measure in ("accuracy", "f1")]
    print("| method |", *(f"m = {size}, {measure.replace('f1', 'F1')} |" for size, measure in columns))
    print("|---" * (len(columns) + 1) + "|")
    for method in methods:
        cells = []
        for size, measure in columns:
            values = {name: means.loc[(size, name), measure].to_numpy() for name in methods}
            own, marks = values[method], ""
            for mark, rivals in [("↓", [name for name in methods if name in PAPER]), ("†", methods)]:
                best = max((values[name] for name in rivals), key=np.mean, default=own)
                if method in rivals and ranksums(own, best).pvalue < SIGNIFICANT:
                    marks += mark
            cells.append(f"{own.mean():.3f} ± {own.std():.3f}{marks} |".replace("0.", "."))
        print(f"| {method} |", *cells)
    print(
        f"\nWorse, by a rank-sum test at p < {SIGNIFICANT}: ↓ than the best of the paper's methods, † than the best."
    )
    for size, part in runs[runs["method"] == "MultiviewVote"].groupby("size"):
        error = 1 - part["accuracy"]
        print(
            f"m = {size}: MultiviewVote's mean certificate is {part['certificate'].mean():.3f} and its test error "
            f"{error.mean():.3f}, which exceeded it in {(error > part['certificate']).sum()} of {len(part)} tasks."
        )
    seconds = runs.groupby("method")["seconds"].mean()
    print("CPU seconds a task:", ", ".join(f"{method} {seconds[method]:.2f}" for method in methods))
    print(f"Warnings: {runs['warnings'].sum()}")


def clarabel_c_bound(agreement, margin):
    """CqBoost's program as it is published, in units of the margin: the unknowns are the margins and weights."""
    import clarabel

    columns = np.hstack([agreement, -agreement])
    rows, count = columns.shape
    objective = sparse.diags(np.append(np.full(rows, 2 / rows), np.zeros(count)), format="csc")
    constraints = sparse.bmat(
        [
            [-sparse.eye(rows), columns],
            [None, np.ones((1, count))],
            [np.full((1, rows), -1 / rows), None],
            [None, -sparse.eye(count)],
        ],
        format="csc",
    )
    limits = np.concatenate([np.zeros(rows), [1 / margin, -1], np.zeros(count)])
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    cones = [clarabel.ZeroConeT(rows + 1), clarabel.NonnegativeConeT(count + 1)]
    found = clarabel.DefaultSolver(objective, np.zeros(rows + count), constraints, limits, cones, settings)
    margins = columns @ found.solve().x[rows:]
    return 1 - margins.mean() ** 2 / (margins**2).mean()


def timed(function, *arguments):
    seconds = []
    for _ in range(5):
        start = time.process_time()
        result = function(*arguments)
        seconds.append(time.process_time() - start)
    return result, 1000 * np.median(seconds)


def solver(corpus):
    """The second level of one task at m = 300: 120 rows, and 120 kernel voters with their opposites."""
    repeat = Repeat(corpus, 300, 0)
    y = Task(repeat, repeat.topics[0]).y
    fits = [
        (k[180:, :180], fit) for k, _ in repeat.kernels for fit in svm_path(k[:180, :180], y[:180], COSTS)
    ]
    outputs = rbf_kernel(np.column_stack([across @ duals + b for across, (duals, b) in fits]), gamma=0.1)
    print("| margin | CqBoost.fit, ms | Clarabel, ms | ratio | C-bound | Clarabel's |\n" + "|---" * 6 + "|")
    for margin in (0.1, 0.01, 0.001):
        fitted, ours = timed(vote.CqBoost(margin=margin, voters="precomputed").fit, outputs, y[180:])
        bound, theirs = timed(clarabel_c_bound, outputs * y[180:, None], margin)
        print(
            f"| {margin} | {ours:.1f} | {theirs:.0f} | {theirs / ours:.0f} | {fitted.c_bound_[0]:.6f} | {bound:.6f} |"
        )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--parts", nargs="+", choices=["table", "solver"], default=["table", "solver"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[150, 200, 250, 300])
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument(
        "--results", type=Path, metavar="FILE", help="keeps each finished repeat, as JSON lines"
    )
    options = parser.parse_args(arguments)
    corpus = Corpus(options.data)
    if options.repeats < 1 or not all(0 < size < len(corpus.pool) for size in options.sizes):
        parser.error(f"--repeats must be at least 1, and --sizes between 1 and {len(corpus.pool) - 1}.")
    with threadpool_limits(1):
        if "table" in options.parts:
            table(corpus, options.sizes, options.repeats, options.methods, options.results)
        if "solver" in options.parts:
            solver(corpus)


if __name__ == "__main__":
    main()
