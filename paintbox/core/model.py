"""What every model has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar, cast

import numpy as np
import pandas as pd

from paintbox.core.fit import Fit
from paintbox.inference.driver import Execution
from paintbox.inference.memory import Footprint
from paintbox.inference.run import Chain, Run
from paintbox.inference.sampler import Sampler
from paintbox.storage.registry import register_kind
from paintbox.tables.limits import check_size

FitT = TypeVar("FitT", bound=Fit[Any])


class Model(ABC, Generic[FitT]):
    """A prior over structures, and a likelihood: a frozen dataclass of options, which holds no data.

    A subclass gives `bind` and `restore`. Chains, stopping, diagnostics, executors and checkpoints then come from
    `paintbox.fit`. examples/own_model.py is a whole one.

    Attributes
    ----------
    starts, methods : tuple of str
        What ``start=`` and ``method=`` may be.
    derived : tuple of str
        Those of `Sampler.parts` that follow from the model and the other parts, by rules that a later release may
        change. A checkpoint is not refused for differing in them.
    """

    starts: ClassVar[tuple[str, ...]] = ("search",)
    methods: ClassVar[tuple[str, ...]] = ("gibbs",)
    derived: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def bind(self, data: object, start: str) -> Sampler[Any]:
        """Check and encode the data, and return the sampler of their posterior."""

    @abstractmethod
    def restore(self, parts: Mapping[str, Any], chains: Sequence[Chain[Any]]) -> Sampler[Any]:
        """The sampler that had these `parts`, from a file.

        Raise ValueError unless each chain's `.state` and `.kept` draws are safe for it: kernels trust indices.
        """

    def result(self, sampler: Any, run: Run[Any]) -> FitT:
        """The fit for a run of one of this model's samplers. By default a plain `Fit`."""
        return cast(FitT, Fit(self, sampler, run))

    def _approximate(
        self, data: object, execution: Execution, rng: np.random.Generator, **options: Any
    ) -> FitT:
        """`paintbox.fit` with ``method="variational"``, given the options of that method."""
        raise NotImplementedError

    def _before_reading(self, data: object, start: str) -> Footprint:
        """The memory that the data are known to need before `bind`. By default only traces count."""
        return Footprint()

    def _footprint(self, sampler: Any) -> Footprint:
        """The memory that a sampler fresh from `bind` will need."""
        return Footprint(traces=len(sampler.trace_names))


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


register_kind("model", Model)
