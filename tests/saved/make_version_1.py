"""How version_1.paintbox and its answers were made.

Once a release has written this format, the files stay as they are: they stand for users' own.
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import paintbox as pb

HERE = Path(__file__).parent
ROWS = 30


def table():
    """A column for each family, by arithmetic alone so that it is the same under every NumPy."""
    row = np.arange(ROWS)
    group, wobble = row % 2, (row * 7 % 11 - 5) / 8
    frame = pd.DataFrame(
        {
            "real": np.where(row == 3, np.nan, 6 * group + wobble),
            "positive": 2 + 9 * group + wobble,
            "count": pd.array(np.where(row == 4, None, row % 3 + 8 * group), dtype="Int64"),
            "category": pd.Categorical(np.where(row % 3, "é", "=1+1")),
            "ordinal": pd.Categorical.from_codes(row % 3, ["low", "mid", "high"], ordered=True),
            "date": pd.to_datetime(86_400 * (20_000 + row + 90 * group), unit="s", utc=True)
            .as_unit("s")
            .tz_convert("Europe/Paris"),
            "angle": (350 + 180 * group + 20 * wobble) % 360,
            "heavy_tailed": 4 * group + wobble**3,
            "skewed": (1 + group + wobble) ** 4,
            "spike": group * (3 + wobble),
            "rounded": 5.0 * (row % 4 + 6 * group),
            "tied": (row % 4 + 6.0 * group) ** 2,
            "overdispersed": row * 13 % 17 * (1 + 9 * group),
            7: row % 3 == 0,
            "site": pd.array(["north"] * ROWS, dtype="string[python]"),
        }
    )
    return frame.set_axis(pd.Index([f"r{number}" for number in row], dtype=object, name="id"))


def model():
    types = {name: name for name in table().columns[:-2]}
    types["angle"] = pb.families.Angle(period=360)
    types["real"] = pb.families.Real(strength=pb.priors.Gamma(2, 2))
    return pb.CrossCat(
        rows=pb.PitmanYor(pb.priors.Gamma(1, 1), 0.1),
        columns=pb.MixtureOfFiniteMixtures(lambda blocks: 0.5**blocks),
        types=types,
        together=[["real", "positive"]],
        apart=[["real", "category"]],
    )


def answers(fit):
    """Those that follow from the file alone, with no new random number."""
    return {
        "types": fit.types.tolist(),
        "views": fit.draws.views.tolist(),
        "clusters": fit.draws.clusters("real").tolist(),
        "dependence": fit.dependence().to_numpy().tolist(),
        "logpdf": fit.logpdf(table().head(6)).tolist(),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    made = pb.fit(table(), model(), chains=2, warmup=20, draws=6, seed=0)
    made.save(HERE / "version_1.paintbox")
    (HERE / "version_1.json").write_text(json.dumps(answers(made), separators=(",", ":")) + "\n")
