"""One kept draw of a Multiview chain."""

from dataclasses import dataclass

from paintbox.models.crosscat.state import Draw
from paintbox.samplers.arrays import Floats


@dataclass(frozen=True, slots=True)
class FactorDraw(Draw):
    """A CrossCat draw, with the parameters of the normal primitives, which are in the table's order.

    Given these, the normal values of a row whose cluster in primitive j's view is k(j) are multivariate
    Student's t: ``y_j = means[j, k(j)] + (loadings[j] @ f + sqrt(variances[j, k(j)]) e_j) / sqrt(w)``, with f and
    e standard normal and ``w ~ Gamma(tails / 2, rate=tails / 2)``. No row's f, w or latent value is kept, so
    `latent` is empty.
    """

    loadings: (
        Floats  # (normal primitives, factors); the number of factors differs between draws, and may be 0
    )
    means: Floats  # (normal primitives, the most clusters in a view); 0 past the clusters of its own view
    variances: Floats  # the same; 1 past the clusters of its own view
    tails: Floats  # (1,): the degrees of freedom
