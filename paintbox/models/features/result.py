"""A fitted feature model."""

from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.sections import more, size_of
from paintbox.core.summaries.wording import counted, name, percent, span
from paintbox.core.table_fit import TableFit
from paintbox.families.real import RealEncoding
from paintbox.inference.run import Run
from paintbox.models.features.estimate import Estimate, point_estimate
from paintbox.models.features.predictor import FeaturePredictor
from paintbox.models.features.sampler import FeatureSampler
from paintbox.models.features.state import Draw
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.samplers.arrays import Floats

_FEATURES = 20
_COLUMNS = 5
_SURE = 0.9


class LatentFeaturesFit(TableFit[Draw]):
    """A table's latent features, and the posterior behind them. Made by `paintbox.fit`.

    The table is about ``features @ weights + offsets``. The features are those of the most probable draw that
    the other draws bear out, numbered from 0 by decreasing size. Holding a feature and lacking it are the same
    to the model: the side shown is the rarer if that is under a third of the rows, and else the one that
    raises the standardised columns on average. See `LatentFeatures` for an example.
    """

    _predictor: FeaturePredictor

    def __init__(self, model: object, sampler: FeatureSampler, run: Run[Draw]) -> None:
        super().__init__(model, sampler, run)
        encodings = cast(tuple[RealEncoding, ...], sampler.table.encodings)
        self._centres = np.array([encoding.centre for encoding in encodings])
        self._scales = np.array([encoding.scale for encoding in encodings])

    @property
    def features(self) -> pd.DataFrame:
        """The posterior probability that each row holds each feature: the table's rows x features."""
        index = self._table.frame.index.copy()
        return pd.DataFrame(self._estimate.probabilities.T, index, self._numbers, copy=True)

    @property
    def weights(self) -> pd.DataFrame:
        """What holding a feature adds to each column, in the column's own units: features x columns."""
        return pd.DataFrame(self._estimate.weights * self._scales, self._numbers, self._table.columns.copy())

    @property
    def offsets(self) -> "pd.Series[float]":
        """Each column's mean, in its own units, for a row that holds no feature."""
        offsets = self._centres + self._scales * self._estimate.offsets
        return pd.Series(offsets, self._table.columns.copy(), name="offset")

    def feature_partition(self) -> FeaturePartition:
        """For each feature, the rows that more likely than not hold it, and the rest, which are off."""
        return FeaturePartition((self._estimate.probabilities.T > 0.5).astype(np.int64), off=0)

    @property
    def _headline(self) -> str:
        return f"{size_of(self._table)}; {counted(len(self._numbers), 'feature')}"

    def _findings(self) -> list[Section]:
        estimate, found = self._estimate, len(self._numbers)
        low, high = np.quantile(self._chains.traces["n_features"], [0.05, 0.95], method="nearest")
        fitted = estimate.offsets + estimate.probabilities.T @ estimate.weights
        unexplained = float(np.nanmean((self._table.cells.T - fitted) ** 2))
        lead = (
            f"They explain {percent(max(0.0, 1 - unexplained))} of the variance of the average column."
            if found
            else "No feature is held by much the same rows from draw to draw."
        )
        spread = f"Nine draws in ten have {span(low, high)} features, counting those that come and go."
        sections = [Section(f"{size_of(self._table)}: {counted(found, 'feature')}", (lead, spread))]
        sections += [self._feature(k) for k in range(min(found, _FEATURES))]
        return sections + more(found, _FEATURES, "feature", ".features and .weights")

    def _feature(self, k: int) -> Section:
        estimate, weights = self._estimate, self.weights
        probabilities: Floats = estimate.probabilities[k]
        holders = int((probabilities > 0.5).sum())
        sure = float((np.maximum(probabilities, 1 - probabilities) >= _SURE).mean())
        strongest = np.argsort(-np.abs(estimate.weights[k]), kind="stable")[:_COLUMNS]
        effects = [f"{name(weights.columns[d])} {weights.to_numpy()[k, d]:+.3g}" for d in strongest]
        return Section(
            f"Feature {k}: {counted(holders, 'row')} ({percent(holders / len(probabilities))})",
            (
                f"Strongest effects: {', '.join(effects)}.",
                f"In {percent(estimate.support[k])} of the draws; {percent(sure)} of the rows are sure either way.",
            ),
        )

    @property
    def _numbers(self) -> pd.RangeIndex:
        return pd.RangeIndex(len(self._estimate.weights), name="feature")

    @cached_property
    def _estimate(self) -> Estimate:
        return point_estimate(self._chains, self._predictor.completed)
