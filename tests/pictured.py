"""Hand-made fits for the tests of pictures and of the report."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from handmade import make_fit

import paintbox as pb

SAVED = Path(__file__).with_name("saved")
SCRIPT = "<script>document.title='run'</script>"
AWKWARD = [SCRIPT, "$x$", "=1+1", "_hidden", r"$\frac{$", "企鹅 {{ 7*7 }}"]
LEVELS = ["<img src=x>", "$a$"]
ROWS = 60
HALVES, THIRDS = np.repeat([0, 1], [40, 20]), np.arange(ROWS) % 6 // 3 + (np.arange(ROWS) % 6 == 5)


def awkward_fit():
    """Columns 0, 2 and 4 follow HALVES, and 1 and 3 follow THIRDS. The last has no clusters.

    In a quarter of the draws, row 0 changes halves and column 3 joins the last column.
    """
    rng = np.random.default_rng(0)
    columns = [
        np.where(HALVES, 100.0, 10.0) + rng.normal(size=ROWS),
        5.0 * THIRDS + rng.normal(size=ROWS),
        np.array(LEVELS)[HALVES],
        -5.0 * THIRDS + rng.normal(size=ROWS),
        np.where(np.arange(ROWS) < 6, np.nan, rng.normal(size=ROWS)),
        rng.normal(size=ROWS),
    ]
    frame = pd.DataFrame(dict(zip(AWKWARD, columns, strict=True))).assign(**{"<b>constant": 1.0})
    usual = ([0, 1, 0, 1, 0, 2], [HALVES, THIRDS, 0 * HALVES])
    other = ([0, 1, 0, 2, 0, 2], [np.r_[1, HALVES[1:]], THIRDS, 0 * HALVES])
    types = {name: "category" if name == "=1+1" else "real" for name in AWKWARD}
    with pytest.warns(pb.DataWarning):
        return make_fit(frame, [[usual, usual, other, usual] * 5] * 2, types=types)


def large_fit(rows, columns, *, views, clusters):
    rng = np.random.default_rng(0)
    labels, members = rng.integers(clusters, size=(views, rows)), np.arange(columns) % views
    centres = rng.normal(size=(columns, clusters)).astype(np.float32) * 3
    cells = np.take_along_axis(centres, labels[members], 1) + rng.standard_normal((columns, rows), np.float32)
    names = [f"a long question about how the respondent felt, number {place}" for place in range(columns)]
    frame = pd.DataFrame(cells.T, columns=names)
    return make_fit(frame, [[(members, labels)] * 2] * 2, types=dict.fromkeys(names, "real"))
