"""Three clusterings of which any two say little of each other, and yet together fix the third."""

from functools import cache
from itertools import combinations

import numpy as np
from scipy.special import entr

from paintbox.samplers.arrays import Ints
from paintbox.samplers.crosscat.state import State

_WIDEST = 16  # views that are looked at
_LEAST = 0.1  # nats a row


def fused(state: State) -> State | None:
    """With one view for the three of most interaction information, if that is well beyond chance."""
    rows, extra = state.labels.shape[1], state.labels.max(axis=1)
    widest = [view for view in np.argsort(-np.bincount(state.views)).tolist() if extra[view]][:_WIDEST]

    @cache
    def entropy(*views: int) -> float:
        return float(entr(np.bincount(_crossed(state, views)) / rows).sum())

    def excess(three: tuple[int, ...]) -> float:
        pairs = sum(entropy(*two) for two in combinations(three, 2))
        interaction = pairs - sum(map(entropy, three)) - entropy(*three)
        return float(interaction - np.prod(extra[list(three)], dtype=float) / rows)

    best = max(combinations(widest, 3), key=excess, default=None)
    if best is None or excess(best) < _LEAST:
        return None
    kept, views = np.unique(np.where(np.isin(state.views, best), best[0], state.views), return_inverse=True)
    labels = state.labels.copy()
    labels[best[0]] = _crossed(state, best)
    return state._replace(views=views, labels=labels[kept], row_parameters=state.row_parameters[kept])


def _crossed(state: State, views: tuple[int, ...]) -> Ints:
    own = state.labels[list(views)]
    return np.unique(np.ravel_multi_index(tuple(own), own.max(axis=1) + 1), return_inverse=True)[1]
