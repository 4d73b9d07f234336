"""What every model has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from paintbox.inference.memory import Footprint
from paintbox.inference.run import Run
from paintbox.inference.sampler import Sampler
from paintbox.models.result import Fit

FitT = TypeVar("FitT", bound=Fit[Any])


class Model(ABC, Generic[FitT]):
    """A prior over structures and a likelihood. It holds no data, and never changes."""

    @abstractmethod
    def _bind(self, data: object, start: str) -> Sampler[Any]:
        """Check and encode the data, and return the sampler of their posterior."""

    def _least_footprint(self, rows: int, columns: int, start: str) -> Footprint:
        """The memory that data of this shape need, known before `_bind`. By default only traces count."""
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
