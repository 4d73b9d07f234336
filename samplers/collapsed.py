"""The collapsed Gibbs move on rows (Neal 2000, algorithm 3), and the seating of rows that are new to a view."""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints, Labels
from paintbox.samplers.bookkeeping import close_gaps, with_length
from paintbox.samplers.compiling import helper
from paintbox.samplers.mixture import load, open_mixture
from paintbox.samplers.seating import seat_rows
from paintbox.samplers.state import Data, PackedLaw


@helper
def collapsed_scan(
    data: Data, latent: Cells, hypers: Floats, members: Ints, offsets: Ints, statistics: Floats, sizes: Ints,
    law: PackedLaw, parameters: Floats, rows: Ints, labels: Labels, mode: int, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Redraw the clusters of `rows`, which the statistics count in mode RESEAT and leave out in mode DRAW."""
    mixture, clusters = open_mixture(data, hypers, members, len(sizes) + 3)
    for k in range(len(sizes)):
        load(mixture, data, clusters[k], statistics[k], offsets)
    _, sizes = seat_rows(
        data, latent, mixture, clusters, with_length(sizes, len(sizes) + 2), law, parameters,
        rows, labels, mode, np.bool_(True), -math.inf, rng,
    )  # fmt: skip
    close_gaps(labels, sizes)
