"""Join the stages that a table needs into a sweep, compiling any that are missing."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numba
import numpy as np

from paintbox.samplers.crosscat.factors.screening import filter_rows
from paintbox.samplers.crosscat.stages.columns import move_columns
from paintbox.samplers.crosscat.stages.factor_rows import carry_rows
from paintbox.samplers.crosscat.stages.factors import move_factors
from paintbox.samplers.crosscat.stages.groups import move_groups
from paintbox.samplers.crosscat.stages.laws import update_laws
from paintbox.samplers.crosscat.stages.views import update_views
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.crosscat.sweep import Schedule, Stage, run_stage, run_sweeps
from paintbox.samplers.partitions.contingency import variations
from paintbox.samplers.partitions.estimates import merge_costs, reallocate
from paintbox.samplers.precompiling import Job, compile_side_by_side

_PLAIN = move_columns, update_views, update_laws
_WITH_FACTORS = move_columns, carry_rows, update_views, update_laws, move_factors
# The longest first, and so that on two cores a stage follows one with which it shares helpers.
_COMPILING_ORDER = carry_rows, move_columns, move_factors, update_views, move_groups, update_laws

_types: Any = numba.types
_typeof: Any = numba.typeof
_INT, _FLOAT = _types.int64, _types.float64
_INTS, _INT_ROWS, _FLOATS, _FLOAT_ROWS = _INT[::1], _INT[:, ::1], _FLOAT[::1], _FLOAT[:, ::1]
_CELLS, _LABELS = _types.float32[:, ::1], _types.int32[:, ::1]
# The small kernels that a first fit goes on to call: in its summaries, and in the search for factors.
SUMMARIES = (
    Job(reallocate, (_INT_ROWS, _INTS, _INTS, _INT_ROWS, _INTS, _FLOATS, _FLOATS)),
    Job(variations, (_INT_ROWS, _INTS, _INTS, _INT_ROWS, _FLOATS)),
    Job(merge_costs, (_INT_ROWS, _INTS, _INT, _FLOATS, _FLOAT_ROWS)),
)
_SCREENED = _CELLS, _INT_ROWS, _LABELS, _INTS, _FLOAT_ROWS, _FLOAT_ROWS, _FLOAT
SCREENING = Job(filter_rows, (*_SCREENED, _FLOAT_ROWS, _types.boolean, _FLOATS))


class Linked(NamedTuple):
    run_sweeps: Callable[..., tuple[int, list[State]]]  # compiled for these stages; it checks no types
    stages: tuple[Stage, ...]
    views: Stage  # the one of them that updates the views


_linked: dict[Hashable, Linked] = {}
_linking = threading.Lock()


def link(problem: Problem, state: State, schedule: Schedule, *, stepwise: bool, cores: int) -> Linked:
    """The sweep for arguments of these types. With `stepwise`, `run_stage` is made ready too."""
    needs = len(state.loadings) > 0, problem.grouped >= 0, stepwise
    key = needs, _types_of(problem), _types_of(state), _types_of(schedule)
    if key not in _linked:
        with _linking:
            _linked[key] = _link(problem, state, schedule, stepwise, cores)
    return _linked[key]


def _types_of(values: tuple[Any, ...]) -> Hashable:
    """All that decides Numba's type for a tuple, in a small part of the time that `typeof` takes."""
    found: list[Hashable] = [*map(type, values)]
    for value in values:
        if isinstance(value, np.ndarray):
            found += value.dtype, value.ndim, value.flags.num
        elif isinstance(value, tuple):
            found.append(_types_of(value))
    return tuple(found)


def _link(problem: Problem, state: State, schedule: Schedule, stepwise: bool, cores: int) -> Linked:
    stages: tuple[Any, ...] = _WITH_FACTORS if len(state.loadings) else _PLAIN
    stages = (move_groups, *stages) if problem.grouped >= 0 else stages
    *given, rng = map(_typeof, (problem, state, schedule, np.random.default_rng(0)))
    signature = _types.Tuple((_types.boolean, _FLOAT_ROWS))(*given, _INT, _INT, _FLOATS, rng)
    address = _types.FunctionType(signature)
    loop = Job(
        run_sweeps, (_types.UniTuple(address, len(stages)), *given, _INT, _INT, _INT, _FLOAT_ROWS, rng)
    )
    jobs = [*(Job(stage, signature) for stage in _COMPILING_ORDER if stage in stages), loop]
    if stepwise:
        jobs.append(Job(run_stage, (address, *signature.args)))
    compile_side_by_side(jobs, (SCREENING, *SUMMARIES) if len(state.loadings) else SUMMARIES, cores)
    addresses = tuple(_types.CompileResultWAP(stage.overloads[signature.args]) for stage in stages)
    return Linked(loop.kernel.compile(loop.signature), addresses, addresses[stages.index(update_views)])
