"""How multiview_1.paintbox was made. Do not make it again: it stands for the files that users hold."""

from pathlib import Path

import numpy as np
import pandas as pd

import paintbox as pb

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    size, group = rng.normal(size=40), np.arange(40) < 15
    table = pd.DataFrame(2 * size[:, None] + np.outer(group, [6, -6, 0]) + rng.normal(0, 0.4, (40, 3)))
    table = table.add_prefix("x").assign(big=np.where(size > 0, "yes", "no"), visits=rng.poisson(3, 40))
    table.loc[2, "x1"] = np.nan
    fit = pb.fit(table, pb.Multiview(factors=1), chains=2, warmup=20, draws=5, workers=1, seed=0)
    fit.save(Path(__file__).with_name("multiview_1.paintbox"))
