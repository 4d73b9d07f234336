"""Sweeps of a long table, whose stages Python calls one by one so that the views can be updated side by side.

Given the rest of the state the views are independent. Each gets a generator seeded from the chain's, whether or
not there is a thread to spare, so the draws do not depend on the number of threads.
"""

from functools import partial
from typing import Any, cast

import numpy as np

from paintbox.inference.spare_threads import side_by_side
from paintbox.samplers.arrays import Floats
from paintbox.samplers.crosscat.linking import Linked
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.crosscat.sweep import Outcome, Schedule, Stage, run_stage, run_sweeps

# From here on a sweep takes over 10 ms, and Python's calls well under 1 ms.
FEWEST_ROWS, FEWEST_CELLS = 20_000, 400_000


def is_long(problem: Problem) -> bool:
    rows = problem.data.cells.shape[1]
    return bool(rows >= FEWEST_ROWS and rows * len(problem.data.layout) >= FEWEST_CELLS)


def in_python(linked: Linked) -> Linked:
    """The same loop and stages, with the loop left uncompiled."""
    stages = tuple(
        partial(_update_views if stage is linked.views else run_stage, stage) for stage in linked.stages
    )
    return linked._replace(stages=stages, run_sweeps=cast(Any, run_sweeps).py_func)


def view_generators(rng: np.random.Generator, views: int) -> list[np.random.Generator]:
    return [np.random.default_rng(seed) for seed in rng.integers(2**63, size=(views, 2))]


def _update_views(
    stage: Stage, problem: Problem, state: State, schedule: Schedule, _: int, seated: int, trace: Floats,
    rng: np.random.Generator,
) -> Outcome:  # fmt: skip
    widths = np.bincount(state.views, problem.unit_sizes)
    rngs, traces = view_generators(rng, len(widths)), np.zeros((len(widths), len(trace)))
    finished = np.zeros(len(widths), bool)

    def update(view: int) -> None:
        finished[view], _ = run_stage(stage, problem, state, schedule, view, seated, traces[view], rngs[view])

    side_by_side([partial(update, view) for view in np.argsort(-widths).tolist()])  # so that none ends late
    trace += traces.sum(axis=0)
    return bool(finished.all()), state.normals
