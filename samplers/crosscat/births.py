"""Propose a view's clustering from its columns, by seating the rows in random order."""

import math

import numpy as np

from paintbox.samplers.arrays import Ints
from paintbox.samplers.compiling import helper
from paintbox.samplers.crosscat.seating import REPLAY, seat_rows
from paintbox.samplers.crosscat.state import State
from paintbox.samplers.likelihoods.conjugate import log_evidence
from paintbox.samplers.likelihoods.layout import Data
from paintbox.samplers.likelihoods.mixture import open_mixture
from paintbox.samplers.maths import random_order
from paintbox.samplers.partitions.bookkeeping import count_clusters
from paintbox.samplers.partitions.laws import PackedLaw, log_eppf


@helper
def weigh_view(
    data: Data, law: PackedLaw, state: State, members: Ints, view: int, mode: int, rng: np.random.Generator
) -> float:
    """Draw (mode DRAW) or replay (mode REPLAY) a view's labels; return log prior x likelihood / proposal.

    The order is an auxiliary variable with one distribution in both modes, so it cancels from every ratio.
    """
    labels, parameters = state.labels[view], state.row_parameters[view]
    mixture, terms = open_mixture(
        data, state.hypers, members, count_clusters(labels) if mode == REPLAY else 1
    )
    log_proposal, sizes = seat_rows(
        data, state.latent, mixture, terms, np.zeros(0, np.int64), law, parameters,
        random_order(len(labels), rng), labels, mode, True, -math.inf, rng,
    )  # fmt: skip
    evidence = log_evidence(data, state.latent, state.hypers, members, labels, count_clusters(labels))
    return log_eppf(law, parameters, sizes) + evidence - log_proposal
