"""`paintbox.program`: a model written as a function."""

import math
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, overload

import numpy as np
import pandas as pd

from paintbox.core.model import Model
from paintbox.eppf.simulation import Estimate
from paintbox.errors import DataError
from paintbox.inference.run import Chain, Run
from paintbox.models.programs.arguments import arguments_for, parameters_of
from paintbox.models.programs.bound import Bound
from paintbox.models.programs.calibration import calibration
from paintbox.models.programs.evidence import annealed
from paintbox.models.programs.predictive import named_values, together
from paintbox.models.programs.replay import Replay
from paintbox.models.programs.result import ProgramFit
from paintbox.models.programs.sampler import ProgramSampler
from paintbox.options import Seed, check_count, generator

Function = Callable[..., object]


@dataclass(frozen=True)
class Program(Model[ProgramFit]):
    """A model made by `paintbox.program`. In a saved fit it has its name, and no function."""

    name: str
    itemwise: bool = True
    function: Function | None = field(default=None, init=False, repr=False)
    derived = ("statements", "strategy", "traces")

    def __call__(self, m: Replay, /, *arguments: Any, **named: Any) -> object:
        """Make this program's statements within another."""
        if not isinstance(m, Replay):
            raise TypeError(
                f"A program is not called with its data. Use pb.fit(data, {self.name}) or {self.name}.simulate(data)."
            )
        return Bound(self.name, self.function, {}).code()(m, *arguments, **named)

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        return _unpickled, (self.name, self.itemwise, cloudpickle.dumps(self.function))

    def simulate(self, data: object, *, draws: int | None = None, seed: Seed = None) -> dict[str, Any]:
        """Draw every named value from the prior, observations included. Terms of `m.factor` play no part.

        Parameters
        ----------
        data : dict or DataFrame
            The program's arguments. Observations may be None; if given, only their shape counts.
        draws : int, optional
            With it, each value has a first axis of so many independent draws.
        seed : int or Generator, optional

        Examples
        --------
        >>> import paintbox as pb
        >>> @pb.program
        ... def mixture(m, n, y):
        ...     z = m.partition("z", pb.DirichletProcess(1.0), items=n)
        ...     m.observe("y", pb.priors.Normal(m.per_block("mean", z, pb.priors.Normal(0, 9)), 1), y)
        >>> {name: value.shape for name, value in mixture.simulate({"n": 5, "y": None}, seed=0).items()}
        {'z': (5, 1), 'mean': (5,), 'y': (5,)}
        """
        rng, count = generator(seed), 1 if draws is None else check_count("draws", draws)
        bound = self._bound(data)[0].outlined(rng, simulating=True)[0]
        traces = [bound.forward(rng, simulating=True).trace for _ in range(count)]
        return together([named_values(bound.outline, trace) for trace in traces], draws)

    def check(
        self, data: object, *, simulations: int = 50, draws: int = 200, seed: Seed = None
    ) -> pd.DataFrame:
        """Test the sampler on this program's own simulations, by simulation-based calibration.

        Each simulation draws a truth and its data from the prior, and fits one chain, after `draws` / 2 sweeps of
        warm-up. If the chain draws from the posterior, the truth's rank among its draws is uniform. This tests
        the inference, and not whether the model suits your data.

        Returns
        -------
        DataFrame
            For each quantity: its `mean_rank`, ideally 0.5; the `coverage` of its central 90% interval; a
            `p_value` for uniform ranks; and a `status`. A sound sampler fails, with a warning, one time in 100.

        Examples
        --------
        >>> import paintbox as pb
        >>> @pb.program
        ... def level(m, y):
        ...     m.observe("y", pb.priors.Normal(m.sample("mean", pb.priors.Normal(0, 1)), 1), y)
        >>> level.check({"y": [0.0, 0.0]}, simulations=10, draws=40, seed=0).loc["mean", "status"]
        'ok'
        """
        simulations, draws = check_count("simulations", simulations, minimum=2), check_count("draws", draws)
        (bound, index), rng = self._bound(data), generator(seed)
        example = bound.forward(rng, spread=0.5, simulating=True)
        for factor in example.outline.of_kind("factor"):
            raise ValueError(f"check cannot simulate the data of {factor}. Write it with m.observe.")
        observed = {one.name: example.trace.values[one.name] for one in example.outline.of_kind("observe")}
        sampler = ProgramSampler.probing(replace(bound, observed=observed), index, self.itemwise)
        return calibration(sampler, simulations, draws, rng)

    def bind(self, data: object, start: str) -> ProgramSampler:
        return ProgramSampler.probing(*self._bound(data), self.itemwise)

    def restore(self, parts: Mapping[str, Any], chains: Sequence[Chain[Any]]) -> ProgramSampler:
        return ProgramSampler.restored(self.name, parts, chains)

    def result(self, sampler: ProgramSampler, run: Run[Any]) -> ProgramFit:
        return ProgramFit(self, sampler, run)

    def _bound(self, data: object) -> tuple[Bound, "pd.Index[Any] | None"]:
        function = Bound(self.name, self.function, {}).code()
        arguments, index = arguments_for(function, data)
        return Bound(self.name, function, arguments), index

    def _evidence(
        self, data: object, *, particles: int | None, steps: int | None, rng: np.random.Generator
    ) -> Estimate:
        return annealed(self.bind(data, "search"), particles, steps, rng)

    def _adopt(self, saved: Model[Any], sampler: Any, run: Run[Any]) -> ProgramSampler:
        """A function is the one that was fitted if it gives each chain's state the same log joint."""
        if not isinstance(saved, Program):
            raise DataError(f"it holds a fit of {type(saved).__name__}, which needs no model=")
        if saved.itemwise != self.itemwise:
            raise DataError(f"its program has itemwise={saved.itemwise}")
        adopted: ProgramSampler = replace(sampler, bound=replace(sampler.bound, function=self.function))
        for chain in run.members:
            try:
                found = adopted.walker(chain.state, np.random.default_rng(0)).log_joint()
            except (ValueError, TypeError, KeyError) as error:
                raise DataError(f"it is of another program than {self.name!r} ({error})") from error
            if not math.isclose(found, chain.state["log_joint"], rel_tol=1e-9, abs_tol=1e-9):
                raise DataError(f"{self.name!r} gives its draws other probabilities, so it has been changed")
        return adopted


@overload
def program(function: Function, /, *, itemwise: bool = True) -> Program: ...
@overload
def program(*, itemwise: bool = True) -> Callable[[Function], Program]: ...
def program(
    function: Function | None = None, /, *, itemwise: bool = True
) -> Program | Callable[[Function], Program]:
    """Make a model of a function, for `paintbox.fit` and `paintbox.evidence`. docs/programs.md is the guide.

    The function takes `m`, and then its data by name. It is plain Python and NumPy, run again and again with
    values put in, so it must use no randomness of its own. Its statements are `m.partition`, `m.per_block`,
    `m.sample`, `m.observe` and `m.factor`, and the posterior is the product of their priors and likelihoods. What
    it returns serves only a program that calls it.

    Parameters
    ----------
    itemwise : bool
        Whether items, and the entries of an array, may move at once where trial runs show that they act apart.
        False moves them one at a time, for a program whose items interact only now and then.

    Examples
    --------
    >>> import paintbox as pb
    >>> @pb.program
    ... def mixture(m, y):
    ...     z = m.partition("z", pb.DirichletProcess(1.0), items=len(y))
    ...     mean = m.per_block("mean", z, pb.priors.Normal(0, 10))
    ...     m.observe("y", pb.priors.Normal(mean, 1), y)
    >>> fit = pb.fit({"y": [-9.0, -8.5, -9.2, -8.8, 7.1, 6.6]}, mixture, draws=50, seed=0)
    >>> fit.feature_partition().counts
    ((4, 2),)
    """
    if not isinstance(itemwise, bool):
        raise TypeError(f"itemwise must be True or False, not {itemwise!r}.")

    def made_of(function: Function) -> Program:
        if not callable(function):
            raise TypeError(f"pb.program takes a function, as in @pb.program above a def; not {function!r}.")
        function = function.function if isinstance(function, Program) and function.function else function
        parameters_of(function)
        return _holding(getattr(function, "__name__", "program"), itemwise, function)

    return made_of if function is None else made_of(function)


def _holding(name: str, itemwise: bool, function: Function | None) -> Program:
    model = Program(name, itemwise)
    vars(model).update(function=function, __doc__=function.__doc__ or Program.__doc__)
    return model


def _unpickled(name: str, itemwise: bool, parcel: bytes) -> Program:
    return _holding(name, itemwise, pickle.loads(parcel))
