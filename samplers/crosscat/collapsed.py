"""The collapsed Gibbs move on rows (Neal 2000, algorithm 3), and the seating of rows that are new to a view."""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints, Labels
from paintbox.samplers.compiling import helper
from paintbox.samplers.crosscat.seating import seat_rows
from paintbox.samplers.likelihoods.layout import Data
from paintbox.samplers.likelihoods.mixture import load, open_mixture
from paintbox.samplers.partitions.bookkeeping import close_gaps
from paintbox.samplers.partitions.laws import PackedLaw


@helper
def collapsed_scan(
    data: Data, latent: Cells, hypers: Floats, members: Ints, statistics: Floats, sizes: Ints,
    law: PackedLaw, parameters: Floats, rows: Ints, labels: Labels, mode: int, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Redraw the clusters of `rows`, which the statistics count in mode RESEAT and leave out in mode DRAW."""
    mixture, terms = open_mixture(data, hypers, members, len(sizes) + 1)
    for k in range(len(sizes)):
        load(mixture, terms, k, statistics[k], True)
    _, sizes = seat_rows(
        data, latent, mixture, terms, sizes, law, parameters, rows, labels, mode, True, -math.inf, rng
    )
    close_gaps(labels, sizes)
