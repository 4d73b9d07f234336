"""Several new cells of one cluster, drawn together."""

import numpy as np

from paintbox.families.predictives import LARGEST_RATE, Categorical, NegativeBinomial, StudentT
from paintbox.families.primitives import Primitive
from paintbox.samplers.arrays import Floats, Ints


def sample_together(
    primitive: Primitive, statistics: Floats, hypers: Floats, clusters: Ints, rng: np.random.Generator
) -> Floats:
    """Draw each cluster's parameters from their posterior, and then a value from each of `clusters`.

    Independent draws from the predictive would have the same margins, but they would hide what is unknown
    about the parameters, and multiple imputation would then give standard errors that are too small.
    """
    predictive = primitive.predictive(statistics, hypers)
    if isinstance(predictive, StudentT):
        weight, df = hypers[1] + statistics[:, 0], predictive.df
        sd = predictive.scale * np.sqrt(df / (1 + 1 / weight) / np.maximum(rng.chisquare(df), 1e-200))
        return rng.normal(rng.normal(predictive.location, sd / np.sqrt(weight))[clusters], sd[clusters])
    if isinstance(predictive, NegativeBinomial):
        rates = np.minimum(rng.gamma(predictive.shape, 1 / predictive.rate), LARGEST_RATE)
        return rng.poisson(rates[clusters]).astype(np.float64)
    assert isinstance(predictive, Categorical)
    shares: tuple[float, ...] = vars(primitive)["shares"]
    weights = (statistics[:, 1:] + hypers[0] * np.array(shares))[:, : -1 if predictive.unseen else None]
    return Categorical(np.array([rng.dirichlet(row) for row in weights])).sample(clusters, rng)
