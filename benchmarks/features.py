"""LatentFeatures on the four-shapes images and on handwritten digits: python benchmarks/features.py

The images have 6 x 6 pixels, and hold each of four shapes of height 1 with probability one half. The digits are
500 of scikit-learn's, with 48 pixels. Imputation hides a fifth of the cells. A fit has two chains of 200 draws.
"""

import argparse
import time
import warnings

import numpy as np
from sklearn.datasets import load_digits
from sklearn.impute import KNNImputer, SimpleImputer

import paintbox as pb
from paintbox.core.matching import match

CORNERS = ["010111010", "111101111", "100110111", "111010010"]
HIDDEN = 0.2


def four_shapes(rows, noise, seed):
    """Images of 6 x 6 pixels, each with any of four shapes, one to a corner."""
    rng, shapes = np.random.default_rng(seed), np.zeros((4, 2, 3, 2, 3))
    for k, corner in enumerate(CORNERS):
        shapes[k, k // 2, :, k % 2] = np.array(list(corner), dtype=float).reshape(3, 3)
    held = rng.random((rows, 4)) < 0.5
    return held, held @ shapes.reshape(4, 36) + rng.normal(0, noise, (rows, 36))


def fit(table, draws, seed):
    return pb.fit(table, pb.LatentFeatures(), chains=2, draws=draws, workers=1, progress=False, seed=seed)


def recovery(rows, noise, draws, seeds):
    counts, right, start = [], [], time.process_time()
    for seed in range(seeds):
        held, images = four_shapes(rows, noise, seed)
        found = fit(images, draws, seed).feature_partition().to_binary().T.astype(bool)
        counts.append(len(found))
        padded = np.vstack([found, np.zeros(rows, bool)])  # an unmatched shape is held by none
        right.append((padded[match(held.T, found)] == held.T).mean())
    print(
        f"{rows} images, noise {noise}: four features in {counts.count(4)} of {seeds} {counts}, "
        f"{np.mean(right):.1%} of holdings right, {(time.process_time() - start) / seeds:.1f} s a fit"
    )


def imputation(name, table, draws):
    hidden = np.random.default_rng(0).random(table.shape) < HIDDEN
    holed, start = np.where(hidden, np.nan, table), time.process_time()
    fitted = fit(holed, draws, 0)
    seconds = time.process_time() - start
    filled = {
        "LatentFeatures": fitted.impute().to_numpy(),
        "column means": SimpleImputer().fit_transform(holed),
        "5 neighbours": KNNImputer().fit_transform(holed),
    }
    errors = [f"{key} {np.sqrt(((x - table)[hidden] ** 2).mean()):.3f}" for key, x in filled.items()]
    print(f"{name}: RMSE {', '.join(errors)}; {seconds:.1f} s; {fitted}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    warnings.simplefilter("ignore", pb.ConvergenceWarning)
    fit(four_shapes(20, 0.5, 0)[1], 1, 0)  # compiles
    for rows, noise in [(100, 0.1), (100, 0.5), (100, 1.0), (1000, 0.5)]:
        recovery(rows, noise, options.draws, options.seeds)
    imputation("100 images, noise 0.5", four_shapes(100, 0.5, 0)[1], options.draws)
    digits = load_digits().data[:500]
    imputation("500 digits", digits[:, (digits > 0).mean(axis=0) > 0.1], options.draws)


if __name__ == "__main__":
    main()
