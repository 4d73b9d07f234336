"""Fits made from given draws, so that a result is tested against known answers and without a sampler."""

from functools import partial
from types import SimpleNamespace

import numpy as np

from paintbox.inference.chains import Chains
from paintbox.models.crosscat.findings import Findings
from paintbox.models.crosscat.monitor import structure_traces
from paintbox.models.crosscat.predictor import CrossCatPredictor
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.state import Draw
from paintbox.samplers.likelihoods.layout import CATEGORICAL, NORMAL, POISSON
from paintbox.tables import encode_table

CONCENTRATION, DISCOUNT = 1.5, 0.3
HYPERS = {NORMAL: [0.2, 0.5, 2.0, 0.3], POISSON: [2.0, 3.0, 0, 0], CATEGORICAL: [0.4, 0, 0, 0]}


class Restaurant:
    def _log_seating(self, counts, parameters):
        concentration, discount = parameters
        weights = np.append(counts - discount, concentration + discount * len(counts))
        return np.log(weights / weights.sum())


def make_fit(frame, states, *, types=None, stride=1):
    """`states[chain][draw]` is a pair: each column's view, and each view's labels."""
    table = encode_table(frame, types)
    hypers = np.array([HYPERS[primitive.kind] for primitive in table.primitives])

    def draw(views, labels):
        parameters = np.tile([CONCENTRATION, DISCOUNT], (len(labels), 1))
        latent = np.empty((0, len(frame)), np.float32)
        return Draw(
            np.array(views, np.uint8), np.array(labels, np.uint8), parameters, np.ones(2), hypers, latent
        )

    kept = [[draw(*state) for state in chain] for chain in states]
    rng, shape = np.random.default_rng(0), (len(kept), len(kept[0]) * stride)
    traces = {
        "log_joint": rng.normal(-100, 1, shape),
        "clusters": rng.integers(2, 5, shape).astype(float),
        "views": np.full(shape, 2.0),
    }
    run = SimpleNamespace(
        chains=Chains(traces, kept, stride, 10, "requested draws"), draws=shape[1], ending=None
    )
    sampler = SimpleNamespace(
        table=table,
        items=frame.index,
        partition=partial(CrossCatSampler.partition, None),
        grouping=SimpleNamespace(fixed=False),
        structure_traces=lambda chains: structure_traces(chains.kept, table.columns, frame.index),
        findings=partial(Findings.of, table),
        finding_errors=lambda chains: Findings.of(table, chains).errors(),
    )
    return CrossCatFit(SimpleNamespace(rows=Restaurant(), _predictor=CrossCatPredictor), sampler, run)
