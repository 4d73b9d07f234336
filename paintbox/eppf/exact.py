"""Theorem 4 where the laws give its expectation in closed form."""

import numpy as np

from paintbox.partitions.block_counts import Counts, from_counts
from paintbox.partitions.factorial import FactorialPaintbox
from paintbox.partitions.laws.base import Law
from paintbox.samplers.arrays import Floats


def log_probability(counts: Counts, law: Law | FactorialPaintbox) -> float | Floats:
    """The exact log probability of any one feature partition that has these block sizes.

    Features are independent, so this is the sum over features j of ``log p_j(n_1j, ..., n_kj)``.

    Parameters
    ----------
    counts : a list of block sizes per feature, or a FeaturePartition
        A flat list is one feature. A batch is many of either, or an array (size, features, blocks) padded
        with zeros.
    law : FactorialPaintbox or Law
        A single law is used for every feature, so the members of a batch may differ in how many they have.

    Returns
    -------
    float, or an array for a batch
        -inf where impossible. A law with no exact value raises a ValueError that names `monte_carlo`.

    Examples
    --------
    >>> import paintbox as pb
    >>> np.exp(log_probability([[[2], [1, 1]], [[2, 1]]], pb.DirichletProcess(1.0))).round(4)
    array([0.25  , 0.1667])
    """
    check_law(law)
    blocks = from_counts(counts)
    if isinstance(law, FactorialPaintbox):
        return law._log_probability(blocks)
    scores = np.zeros(len(blocks.features))
    if len(blocks.sizes):
        np.add.at(scores, blocks.owner, law._log_eppf(blocks.sizes))
    return scores if blocks.batch else float(scores[0])


def check_law(law: object) -> None:
    if not isinstance(law, Law | FactorialPaintbox):
        raise TypeError(
            f"law must be a pb.FactorialPaintbox, or one law such as pb.DirichletProcess(1.0), not {law!r}."
        )
