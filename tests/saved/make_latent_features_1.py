"""How latent_features_1.paintbox was made. Do not make it again: it stands for the files that users hold."""

from pathlib import Path

import numpy as np

import paintbox as pb

if __name__ == "__main__":
    table = np.random.default_rng(0).normal(0, 0.3, (20, 6)) + 3.0 * (np.arange(20) < 6)[:, None]
    table[2, 1] = np.nan
    fit = pb.fit(table, pb.LatentFeatures(), chains=2, warmup=20, draws=5, workers=1, seed=0)
    fit.save(Path(__file__).with_name("latent_features_1.paintbox"))
