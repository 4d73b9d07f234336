"""What every model has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd

from paintbox.inference.driver import Execution
from paintbox.inference.memory import Footprint
from paintbox.inference.run import Run
from paintbox.inference.sampler import Sampler
from paintbox.models.result import Fit
from paintbox.tables.limits import check_size

FitT = TypeVar("FitT", bound=Fit[Any])


class Model(ABC, Generic[FitT]):
    """A prior over structures and a likelihood. It holds no data, and never changes."""

    _methods: ClassVar[tuple[str, ...]] = ("gibbs",)  # with "variational", a model defines `_approximate`

    @abstractmethod
    def _bind(self, data: object, start: str) -> Sampler[Any]:
        """Check and encode the data, and return the sampler of their posterior."""

    def _approximate(
        self, data: object, execution: Execution, rng: np.random.Generator, **options: Any
    ) -> FitT:
        """`paintbox.fit` with ``method="variational"``, given the options of that method."""
        raise NotImplementedError

    def _before_reading(self, data: object, start: str) -> Footprint:
        """The memory that the data are known to need before `_bind`. By default only traces count."""
        return Footprint()

    def _footprint(self, sampler: Any) -> Footprint:
        """The memory that a sampler fresh from `_bind` will need."""
        return Footprint(traces=len(sampler.trace_names))

    @abstractmethod
    def _result(self, sampler: Any, run: Run[Any]) -> FitT:
        """The fit for a run of a sampler that `_bind` made."""

    @abstractmethod
    def _to_save(self, sampler: Any) -> Mapping[str, Any]:
        """What a file needs, beside the model, to make this sampler again without guessing anything."""

    @abstractmethod
    def _from_saved(self, data: Mapping[str, Any], run: Run[Any]) -> Sampler[Any]:
        """The sampler, given what `_to_save` returned. Raise ValueError unless the run is safe for it."""


class TableModel(Model[FitT]):
    """A model of a table, whose shape alone can show that it is too large."""

    def _before_reading(self, data: object, start: str) -> Footprint:
        if not (isinstance(data, pd.DataFrame | np.ndarray) and data.ndim == 2):
            return Footprint()
        rows, columns = data.shape
        check_size(rows, columns)  # the fixed limits come before what this machine has room for
        return self._least_footprint(rows, columns, start)

    @abstractmethod
    def _least_footprint(self, rows: int, columns: int, start: str) -> Footprint:
        """The memory that any table of this shape needs."""
