"""A fitted feature model."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, cast, overload

import numpy as np
import pandas as pd

from paintbox.families.real import RealEncoding
from paintbox.inference.arviz import Group, kept_numbers
from paintbox.models import filling
from paintbox.models.crosscat import export
from paintbox.models.crosscat.layout import Summary
from paintbox.models.crosscat.wording import counted
from paintbox.models.draws import FeatureDraws
from paintbox.models.features import estimate
from paintbox.models.features.sampler import FeatureSampler
from paintbox.models.features.state import Draw
from paintbox.models.features.summary import summarise
from paintbox.models.result import Fit
from paintbox.options import Seed, check_count, generator
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Floats
from paintbox.tables.encoded import _copies_on_write

if TYPE_CHECKING:
    from paintbox.inference.run import Run
    from paintbox.models.features.model import LatentFeatures


class LatentFeaturesFit(Fit[Draw]):
    """A table's latent features, and the posterior behind them. Made by `paintbox.fit`.

    The table is about ``features @ weights + offsets``. The features are those of the most probable draw that
    the other draws bear out, numbered from 0 by decreasing size. Holding a feature and lacking it are the same
    to the model: the side shown is the rarer if that is under a third of the rows, and else the one that
    raises the standardised columns on average. See `LatentFeatures` for an example.
    """

    def __init__(self, model: "LatentFeatures", sampler: FeatureSampler, run: "Run[Draw]") -> None:
        super().__init__(model, sampler, run)
        self._model: LatentFeatures = model
        self._table = sampler.table
        encodings = cast(tuple[RealEncoding, ...], sampler.table.encodings)
        self._centres = np.array([encoding.centre for encoding in encodings])
        self._scales = np.array([encoding.scale for encoding in encodings])

    def __repr__(self) -> str:
        if self._run.draws == 0:
            return "<LatentFeaturesFit: saved during warm-up. See .resume()>"
        return (
            f"<LatentFeaturesFit: {len(self._table.frame):,} rows x"
            f" {counted(len(self._table.columns), 'column')}; {counted(len(self._numbers), 'feature')};"
            f" {'' if self._diagnostics.converged else 'not '}converged. See .summary()>"
        )

    @property
    def model(self) -> "LatentFeatures":
        """The model that was fitted."""
        return self._model

    @property
    def table(self) -> pd.DataFrame:
        """The table that was fitted, as it was read, with the columns that were set aside."""
        return self._table.frame.copy(deep=not _copies_on_write())

    @property
    def set_aside(self) -> dict[Hashable, str]:
        """The columns that were not modelled, each with the reason."""
        return dict(self._table.set_aside)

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

    @property
    def draws(self) -> FeatureDraws[Draw]:
        """The draws themselves, each in its own coding: `.feature_partitions()` and the scalar `.traces`."""
        return FeatureDraws(self._chains, self._table.frame.index, _partition)

    def feature_partition(self) -> FeaturePartition:
        """For each feature, the rows that more likely than not hold it, and the rest, which are off."""
        return FeaturePartition((self._estimate.probabilities.T > 0.5).astype(np.int64), off=0)

    def summary(self) -> Summary:
        """The findings in words: whether to trust them, and each feature's size and strongest effects."""
        return summarise(self._table, self._chains, self._estimate, self.weights, self._diagnostics)

    @overload
    def impute(self, *, draws: None = None, seed: Seed = None) -> pd.DataFrame: ...

    @overload
    def impute(self, *, draws: int, seed: Seed = None) -> list[pd.DataFrame]: ...

    def impute(self, *, draws: int | None = None, seed: Seed = None) -> pd.DataFrame | list[pd.DataFrame]:
        """A copy of the table with each missing cell filled in with its posterior mean.

        Observed cells, the index, the dtypes and the columns that were set aside are left as they are.

        Parameters
        ----------
        draws : int, optional
            Return a list of this many random completions, noise included, for multiple imputation.
        seed : int or Generator, optional
            For `draws`.
        """
        rng = generator(seed)
        if draws is None:
            return self._filled(self._completed)
        count, kept = check_count("draws", draws), [draw for chain in self._chains.kept for draw in chain]
        chosen = ((np.arange(count) + rng.random()) * len(kept) / count).astype(np.int64) % len(kept)
        return [self._filled(kept[number].replicate(rng)) for number in rng.permutation(chosen)]

    def _filled(self, values: Floats) -> pd.DataFrame:
        table, cells = self._table, {}
        for place, name in enumerate(table.columns):
            if len(holes := np.flatnonzero(np.isnan(table.cells[place]))):
                cells[name] = (holes, table.encodings[place].decode(values[holes, place][None]))
        return filling.filled(table.frame, cells)

    @property
    def _numbers(self) -> pd.RangeIndex:
        return pd.RangeIndex(len(self._estimate.weights), name="feature")

    @cached_property
    def _completed(self) -> Floats:
        cells = self._table.cells.T.astype(np.float64)
        missing = np.isnan(cells)
        return np.where(missing, estimate.mean_signal(self._chains), cells) if missing.any() else cells

    @cached_property
    def _estimate(self) -> estimate.Estimate:
        return estimate.point_estimate(self._chains, self._completed)

    def _groups(
        self, log_likelihood: bool, posterior_predictive: bool, rng: np.random.Generator
    ) -> Mapping[str, Group]:
        if log_likelihood:
            raise ValueError(
                "LatentFeatures has no log_likelihood, which would sum over every set of features that a row "
                "might hold. To compare models, hide some cells and score fit.impute()."
            )
        table, kept = self._table, self._chains.kept
        groups = {"observed_data": export.observed_data(table)}
        if posterior_predictive:
            affordable = max(1, export.PREDICTIVE_CELLS // (table.cells.size * len(kept)))
            chosen = evenly_spaced(len(kept[0]), affordable)
            values = np.array([[chain[number].replicate(rng) for number in chosen] for chain in kept])
            values = np.where(np.isnan(table.cells.T), np.nan, self._centres + self._scales * values)
            axes = {"chain": pd.RangeIndex(len(kept)), "draw": pd.Index(kept_numbers(self._chains)[chosen])}
            groups["posterior_predictive"] = export._cells(table, axes, lambda place: values[..., place])
        return groups


def _partition(draw: Draw) -> FeaturePartition:
    return FeaturePartition(draw.held[1:].T.astype(np.int64), off=0)
