"""The Monte Carlo error of predictions: how far they move when half of the chains are left out.

With m of G independent chains, an answer differs from that of all by a variance of ``(G - m) / m`` times the latter's
own. This is the delete-d jackknife, which unlike the ordinary one also suits medians, and unlike the spread between
single chains allows for a row that gives some chains more weight than others.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from paintbox.core.questions.answers import Asked, joined
from paintbox.core.questions.predictor import Predictor
from paintbox.families.base import OrderedEncoding
from paintbox.inference.chains import Chains, DrawT
from paintbox.samplers.arrays import Floats

_BATCHES = 4  # of a single chain
_MOST_HALVES = 12


def predictions(predictor: Predictor[Any, Any], asked: Asked) -> pd.DataFrame:
    """One column's predictions with their errors; for levels, the errors are of their probabilities."""
    if len(predictor.draws) < 2:
        raise ValueError("error=True compares draws, and this fit kept only one. Fit with more draws.")
    encoding = predictor.table.encodings[asked.position]

    if encoding.numeric:
        values, numbers = asked.best(predictor), cast(OrderedEncoding, encoding).to_numbers
        error = _error(predictor, numbers(values), lambda half: numbers(asked.best(half)))
        return pd.DataFrame({"prediction": values, "error": error})
    labels, found = asked.chances(predictor)
    chosen = np.arange(len(found)), found.argmax(axis=1)
    values, error = (
        joined([labels.take(chosen[1])]),
        _error(predictor, found[chosen], lambda half: asked.chances(half)[1][chosen]),
    )
    return pd.DataFrame({"prediction": values, "probability": found[chosen], "error": error})


def _error(
    predictor: Predictor[Any, Any], whole: Floats, answer: Callable[[Predictor[Any, Any]], Floats]
) -> Floats:
    chains = predictor.chains if len(predictor.chains.kept) > 1 else _in_batches(predictor.chains)
    count, total = len(chains.kept), np.zeros(len(whole))
    halves = _halves(count)
    for half in halves:
        traces = {name: trace[half] for name, trace in chains.traces.items()}
        some = replace(chains, kept=[chains.kept[chain] for chain in half], traces=traces)
        total = np.hypot(total, answer(predictor.of_some(some)) - whole)  # squares could overflow
    return total * math.sqrt(len(halves[0]) / (count - len(halves[0])) / len(halves))


def _halves(count: int) -> list[list[int]]:
    """Every choice of half the chains, rounded up; or where those are many, a fixed sample of them."""
    size, rng = (count + 1) // 2, np.random.default_rng(0)
    if math.comb(count, size) <= _MOST_HALVES:
        return [list(half) for half in itertools.combinations(range(count), size)]
    return [sorted(rng.permutation(count)[:size].tolist()) for _ in range(_MOST_HALVES)]


def _in_batches(chains: Chains[DrawT]) -> Chains[DrawT]:
    """One chain as several, each a stretch of its kept draws."""
    (draws,), count = chains.kept, min(_BATCHES, len(chains.kept[0]))
    numbers = np.arange(len(draws) % count, len(draws)).reshape(count, -1)
    traces = {name: trace[0, numbers * chains.stride] for name, trace in chains.traces.items()}
    return replace(chains, kept=[[draws[n] for n in batch] for batch in numbers], traces=traces, stride=1)
