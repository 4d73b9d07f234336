"""What every model has."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from paintbox.inference.run import Run
from paintbox.inference.sampler import Sampler
from paintbox.models.result import Fit

FitT = TypeVar("FitT", bound=Fit[Any])


class Model(ABC, Generic[FitT]):
    """A prior over structures and a likelihood. It holds no data, and never changes."""

    @abstractmethod
    def _bind(self, data: object, start: str) -> Sampler[Any]:
        """Check and encode the data, and return the sampler of their posterior."""

    @abstractmethod
    def _result(self, sampler: Any, run: Run[Any]) -> FitT:
        """The fit for a run of a sampler that `_bind` made."""
