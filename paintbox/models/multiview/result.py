"""A fitted Multiview model: a CrossCat fit whose answers allow for the factors."""

from functools import cached_property
from typing import cast

from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.multiview.draw import FactorDraw
from paintbox.models.multiview.loadings import loadings
from paintbox.samplers.arrays import Floats

_FOR_LOADINGS = 200  # draws


class MultiviewFit(CrossCatFit):
    """Users know it as a `CrossCatFit`, whose methods it has. Only the work behind them differs."""

    def __repr__(self) -> str:
        return super().__repr__().replace(type(self).__name__, "CrossCatFit", 1)

    @cached_property
    def _loadings(self) -> Floats:
        draws, factors = self._states(_FOR_LOADINGS), getattr(self._model, "factors", None)
        fixed = factors if isinstance(factors, int) else None
        return loadings(self._table, cast(list[FactorDraw], draws), fixed)
