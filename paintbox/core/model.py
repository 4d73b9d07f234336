"""What every model has."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar, cast

import numpy as np
import pandas as pd

from paintbox.core.fit import Fit
from paintbox.core.questions.predictor import Predictor
from paintbox.eppf.simulation import Estimate
from paintbox.families import Family, resolve
from paintbox.inference.driver import Execution
from paintbox.inference.memory import Footprint
from paintbox.inference.run import Chain, Run
from paintbox.inference.sampler import Sampler
from paintbox.options import Seed, check_count, generator
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.storage.registry import register_kind
from paintbox.tables.encoded import EncodedTable, declared_families
from paintbox.tables.limits import check_size
from paintbox.tables.rules.declared import as_bounds, as_precision
from paintbox.tables.rules.finding import with_rules

FitT = TypeVar("FitT", bound=Fit[Any])
SimulationT = TypeVar("SimulationT")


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

    def _evidence(
        self, data: object, *, particles: int | None, steps: int | None, rng: np.random.Generator
    ) -> Estimate:
        """`paintbox.evidence`, with its options checked. None leaves an option to the model."""
        raise TypeError(
            f"pb.evidence takes a program, pb.CrossCat or pb.Multiview, not {type(self).__name__}. To compare "
            "other models, score rows that they were not fitted to, with fit.logpdf(rows)."
        )

    def _adopt(self, saved: "Model[Any]", sampler: Any, run: Run[Any]) -> Sampler[Any]:
        """The sampler from a file, with what no file holds of this model. A DataError's message is a clause."""
        return cast(Sampler[Any], sampler)

    def _before_reading(self, data: object, start: str) -> Footprint:
        """The memory that the data are known to need before `bind`. By default only traces count."""
        return Footprint()

    def _footprint(self, sampler: Any) -> Footprint:
        """The memory that a sampler fresh from `bind` will need."""
        return Footprint(traces=len(sampler.trace_names))


class TableModel(Model[FitT], Generic[FitT, SimulationT]):
    """A model of a table, whose shape alone can show that it is too large."""

    types: Mapping[Any, str | Family] | None
    bounds: Mapping[Any, tuple[Any, Any]] | None
    precision: Mapping[Any, float | None] | None
    rules: bool
    _predictor: ClassVar[type[Predictor[Any, Any]]]

    def simulate(
        self, rows: int, columns: int | Sequence[Hashable] | None = None, *, seed: Seed = None
    ) -> SimulationT:
        """Draw a table from the prior, in standard units, with its true structure.

        The result has the `table`, and these as a fit lays them out: `views` and `clusters` for `Multiview` and
        `CrossCat`; `memberships` and `clusters` for `OverlappingViews`; and `features`, `weights` and `offsets`
        for `LatentFeatures`.

        Parameters
        ----------
        rows : int
        columns : int or list of names, optional
            By default, those in `types`. A number adds columns x0, x1, ... up to it. Undeclared ones are real.
        seed : int or Generator, optional

        Examples
        --------
        >>> import paintbox as pb
        >>> pb.LatentFeatures().simulate(50, 4, seed=0).table.shape
        (50, 4)
        """
        if self.bounds or self.precision:
            raise ValueError(
                "bounds= and precision= hold a fit's answers, and the prior is in standard units. Leave them out "
                "to simulate from it, or use fit.simulate."
            )
        types = declared_families(self.types)
        if columns is None and not types:
            raise ValueError(
                "Say how many columns to simulate, as in simulate(100, 6), or declare them in types=."
            )
        if isinstance(columns, Iterable):
            names = list(columns)
        else:
            count = (
                len(types) if columns is None else check_count("columns", columns, minimum=max(1, len(types)))
            )
            names = list(dict.fromkeys([*types, *(f"x{i}" for i in range(count))]))[:count]
        if not names or len(set(names)) < len(names):
            raise ValueError(f"columns must be one or more distinct names, not {columns!r}.")
        families = {name: types.get(name) or resolve("real") for name in names}
        return self._simulate(families, check_count("rows", rows), generator(seed))

    @abstractmethod
    def _simulate(
        self, families: Mapping[Hashable, Family], rows: int, rng: np.random.Generator
    ) -> SimulationT:
        """`simulate`, given each column's family."""

    def _declare(self) -> Mapping[Hashable, Family]:
        """Check the options about columns, and hold the families of `types` in place of their names."""
        if not isinstance(self.rules, bool | np.bool_):
            raise TypeError(f"rules must be True or False, not {self.rules!r}. To declare one, see bounds=.")
        object.__setattr__(self, "rules", bool(self.rules))
        object.__setattr__(self, "bounds", as_bounds(self.bounds))
        object.__setattr__(self, "precision", as_precision(self.precision))
        declared = declared_families(self.types)
        object.__setattr__(self, "types", declared or None)
        return declared

    def _with_rules(self, table: EncodedTable) -> EncodedTable:
        return with_rules(table, self.bounds, self.precision, find=self.rules)

    def _check_laws(self, *options: str) -> None:
        for option in options:
            if not isinstance(getattr(self, option), GibbsLaw):
                raise TypeError(
                    f"{option} must be a Gibbs-type law, such as pb.DirichletProcess() or pb.PitmanYor(); "
                    f"not {getattr(self, option)!r}."
                )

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
