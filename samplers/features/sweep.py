"""One sweep of the linear-Gaussian feature model: the only kernel that Python calls."""

import math

import numpy as np

from paintbox.samplers.arrays import Bools, Floats
from paintbox.samplers.compiling import kernel
from paintbox.samplers.features.evidence import NOISE, SHAPE, gather, log_evidence, solve_back
from paintbox.samplers.features.recoding import add_or_remove, recode
from paintbox.samplers.features.rows import sweep_rows
from paintbox.samplers.partitions.buffet import learn_buffet, log_efpf
from paintbox.samplers.priors import log_priors
from paintbox.samplers.slicing import slice_each

ROWS, RECODE, JUMP = 1, 2, 4
EVERY_MOVE = ROWS | RECODE | JUMP
BUFFET = 2  # where the buffet's three parameters start, after the noise and the weight scale


@kernel
def sweep(
    cells: Floats,
    priors: Floats,
    held: Bools,
    values: Floats,
    variances: Floats,
    parameters: Floats,
    moves: int,
    rng: np.random.Generator,
) -> tuple[Bools, Floats, int, float]:
    """Return the features and a draw of their weights, how many of both are in use, and the log joint.

    `cells` is (rows, columns) with NaN where missing, and `values` is the same filled in. `held` is
    (features, rows), and starts with the offset. `values`, `variances` and `parameters` change in place.
    """
    (rows, columns), size = values.shape, len(held)
    scales, buffet = parameters[:BUFFET], parameters[BUFFET:]
    tally = gather(held, size, values)
    done = 0 if moves & ROWS else rows
    while done < rows:
        size, done = sweep_rows(tally, size, done, cells, values, variances, scales[1], buffet, rng)
        tally = gather(tally.held, size, values)
    if moves & RECODE:
        recode(tally, size, values, scales, buffet, rng)
    if moves & JUMP:
        size = add_or_remove(tally, size, values, scales, buffet, rng)

    counts = np.zeros(size - 1, np.int64)
    for k in range(1, size):
        counts[k - 1] = int(tally.gram[k, k])
    learn_buffet(priors[BUFFET:], buffet, counts, rows, rng)
    slice_each(log_evidence, (tally, size, scales), priors, scales, rng)
    log_joint = (
        log_evidence(tally, size, scales) + log_efpf(buffet, counts, rows) + log_priors(priors, parameters)
    )

    weights = tally.solved
    for d in range(columns):
        rate = SHAPE * scales[NOISE] * scales[NOISE] + 0.5 * tally.unexplained[d]
        variances[d] = rate / rng.standard_gamma(SHAPE + 0.5 * rows)
        for k in range(size):
            weights[k, d] += math.sqrt(variances[d]) * rng.standard_normal()
    solve_back(tally.lower, size, weights)
    return tally.held, weights, size, log_joint
