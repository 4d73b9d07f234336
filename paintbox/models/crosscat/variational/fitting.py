"""Run the restarts, and turn the best of them into a fit."""

import math
import threading
import time
from collections.abc import Collection, Hashable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import entr

from paintbox.core.summaries.wording import listed
from paintbox.errors import DataError, DataWarning, warn
from paintbox.families import Category, Count, Family, Ordinal, Overdispersed, Real
from paintbox.families.base import Column
from paintbox.families.count import LARGEST_COUNT
from paintbox.inference.driver import STEP_SECONDS, Execution, chain_generators
from paintbox.inference.memory import TRACE_COPIES, Footprint, check_memory
from paintbox.inference.planning import MEMORY_FOR_DRAWS
from paintbox.inference.progress import progress_bar
from paintbox.inference.run import Chain, Plan, Run
from paintbox.models.crosscat import footprint
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.state import Draw
from paintbox.models.crosscat.variational.ascent import (
    MAX_CLUSTERS,
    MAX_ROUNDS,
    MAX_VIEWS,
    SEEDS,
    Ascent,
    ascend,
    breaks_sticks,
    draw_states,
)
from paintbox.models.crosscat.variational.field import Field, Target
from paintbox.models.crosscat.variational.likelihoods import DENSE_SLOTS
from paintbox.models.crosscat.variational.record import TRACES, Approximation, Restart
from paintbox.models.crosscat.variational.result import VariationalFit
from paintbox.options import check_count
from paintbox.partitions.distances import adjusted_rand_index
from paintbox.tables import EncodedTable, encode_table

RESTARTS = 4
DRAWS, FEWEST_DRAWS = 200, 50
THREADED_CELLS = 200_000  # on smaller tables, threads would only queue for the interpreter


def approximate(
    model: Any,
    data: object,
    execution: Execution,
    rng: np.random.Generator,
    *,
    start: str,
    draws: int | None,
    restarts: int | None,
    max_views: int | None,
    max_clusters: int | None,
) -> VariationalFit:
    """`paintbox.fit` with ``method="variational"``."""
    restarts = check_count("restarts", RESTARTS if restarts is None else restarts)
    max_views = check_count("max_views", MAX_VIEWS if max_views is None else max_views)
    max_clusters = check_count("max_clusters", MAX_CLUSTERS if max_clusters is None else max_clusters)
    for option, law in (("rows", model.rows), ("columns", model.columns)):
        if not breaks_sticks(law):
            raise ValueError(
                f"The variational method needs pb.DirichletProcess or pb.PitmanYor for {option}=, not "
                f"{type(law).__name__}. Use one of those, or method='gibbs'."
            )
    _check_memory(model._before_reading(data, start), 1, draws or FEWEST_DRAWS)
    sampler = model.bind(data, start)
    sampler = replace(sampler, table=_without_latents(sampler.table, model.types or ()))
    if execution.workers is None and sampler.table.cells.size < THREADED_CELLS:
        execution = replace(execution, workers=1)
    draws = _check_room(sampler, restarts, execution.threads(restarts), draws)

    target = Target.build(sampler.problem, max_views, max_clusters)
    *rngs, drawing = chain_generators(rng, restarts + 1)
    ascents, interrupted = _run_restarts(sampler, target, rngs, execution)
    best = max(ascents, key=lambda ascent: ascent.bounds[-1]).field
    constant = sampler._log_constant + sampler.log_jacobian
    records = tuple(_record(ascent, best, constant, sampler, interrupted) for ascent in ascents)
    run = _draw(best, sampler, draws, drawing)
    return VariationalFit(
        model, Approximation.of(sampler, records), replace(run, ending="interrupted") if interrupted else run
    )


def _check_room(sampler: CrossCatSampler, restarts: int, threads: int, draws: int | None) -> int:
    """Refuse a fit for which there is no memory. Return the number of draws, by default as many as are cheap."""
    gibbs, rows = footprint.after_encoding(sampler), len(sampler.table.frame)
    features = 8.0 * rows * sum(min(primitive.width, DENSE_SLOTS) for primitive in sampler.table.primitives)
    chances = 8.0 * rows * SEEDS
    views = 1 + math.log(sampler.grouping.count)
    draws = draws or int(np.clip(MEMORY_FOR_DRAWS / gibbs.draw, FEWEST_DRAWS, DRAWS))
    needed = gibbs._replace(
        cells=features + restarts * views * chances, search=gibbs.search + features + 8 * chances
    )
    _check_memory(needed, threads, draws)
    return draws


def _check_memory(needed: Footprint, threads: int, draws: int) -> None:
    """No draw is thinned, so draws count as traces do, and the remedy is draws=."""
    traces = math.ceil(needed.draw / (8 * TRACE_COPIES))
    needed = needed._replace(state=0.0, draw=0.0, traces=traces)
    check_memory(needed, chains=1, running=threads, draws=draws, keep=draws)


def _run_restarts(
    sampler: CrossCatSampler, target: Target, rngs: list[np.random.Generator], execution: Execution
) -> tuple[list[Ascent], bool]:
    """The restarts that began in time, of which there is always one, and whether Ctrl-C cut them short."""
    stop, deadline = threading.Event(), time.monotonic() + (execution.time_limit or math.inf)

    def out_of_time() -> bool:
        return stop.is_set() or time.monotonic() > deadline

    def restart(number: int) -> Ascent | None:
        return None if number and out_of_time() else ascend(sampler, target, rngs[number], out_of_time)

    with ThreadPoolExecutor(execution.threads(len(rngs))) as pool, progress_bar(execution.progress) as bar:
        bar.total, bar.unit = len(rngs), " restarts"
        futures = [pool.submit(restart, number) for number in range(len(rngs))]
        try:
            while pending := wait(futures, STEP_SECONDS).not_done:
                bar.update(len(futures) - len(pending) - bar.n)
        except KeyboardInterrupt:
            stop.set()
    return [ascent for future in futures if (ascent := future.result())], stop.is_set()


def _record(
    ascent: Ascent, best: Field, constant: float, sampler: CrossCatSampler, interrupted: bool
) -> Restart:
    field, target = ascent.field, ascent.field.target
    views, clusters = len(field.views), max(view.clusters for view in field.views)
    reached = {
        "max_views": target.max_views <= views < sampler.grouping.count,
        "max_clusters": target.max_clusters <= clusters < target.values.shape[1],
    }
    cut = "round limit" if len(ascent.bounds) > MAX_ROUNDS else "interrupted" if interrupted else "time limit"
    return Restart(
        np.array(ascent.bounds) + constant,
        "settled" if ascent.settled else cut,
        views,
        clusters,
        _agreement(field, best),
        tuple(option for option, hit in reached.items() if hit),
    )


def _agreement(one: Field, other: Field) -> float:
    """The adjusted Rand index between the likeliest clusterings that hold a column, averaged over columns."""
    crossing = np.zeros((len(one.views), len(other.views)))
    places = one.membership.argmax(axis=1), other.membership.argmax(axis=1)
    np.add.at(crossing, places, one.target.problem.unit_sizes)
    first, second = ([view.chances.argmax(axis=0) for view in field.views] for field in (one, other))
    total = sum(crossing[a, b] * adjusted_rand_index(first[a], second[b]) for a, b in np.argwhere(crossing))
    return float(total / crossing.sum())


def _draw(field: Field, sampler: CrossCatSampler, draws: int, rng: np.random.Generator) -> Run[Draw]:
    kept, traces = [], np.empty((draws, len(TRACES)))
    for trace, state in zip(traces, draw_states(field, draws, rng), strict=True):
        views = state.views[sampler.grouping.units]
        shares = [np.bincount(labels) / len(labels) for labels in state.labels]
        by_view = np.array([(len(own), entr(own).sum()) for own in shares])
        trace[:] = len(shares), *by_view[views].mean(axis=0)
        labels = state.labels.astype(np.min_scalar_type(state.labels.max()))
        kept.append(Draw.of(state, views=views, labels=labels))
    chain = Chain(state, rng, draws, (traces,), tuple(kept))
    return Run(Plan(0, draws, False, draws), TRACES, (chain,), "requested draws")


def _without_latents(table: EncodedTable, declared: Collection[Hashable]) -> EncodedTable:
    """Refuse declared families that have a latent value in each cell, and replace those that were guessed."""
    families = {name: encoding.family for name, encoding in zip(table.columns, table.encodings, strict=True)}
    stand_ins = {
        name: _stand_in(encoding.family, table.frame[name])
        for name, encoding in zip(table.columns, table.encodings, strict=True)
        if any(primitive.sources == 2 for primitive in encoding.primitives)
    }
    if not stand_ins:
        return table
    for name, family in stand_ins.items():
        if name in declared:
            raise DataError(
                f"Column {name!r} is declared {families[name].name!r}, a family with a latent value in each cell,"
                f" which method='variational' cannot fit. Declare it {family.name!r} in types=, or use"
                " method='gibbs', which start='variational' can start."
            )
    changes = [f"{name!r} as {new.name}, not {families[name].name}" for name, new in stand_ins.items()]
    warn(
        f"The variational method takes no family with latent values, so it models {listed(changes, '; ')}."
        " Declare these columns in types= to choose for yourself, or use method='gibbs'.",
        DataWarning,
    )
    modelled = encode_table(table.frame.loc[:, table.frame.columns.isin(table.columns)], families | stand_ins)
    return replace(modelled, frame=table.frame, set_aside=table.set_aside, rules=table.rules)


def _stand_in(family: Family, column: Column) -> Family:
    if isinstance(family, Ordinal):
        return Category()
    return (
        Count()
        if isinstance(family, Overdispersed) and not (column.dropna() > LARGEST_COUNT).any()
        else Real()
    )
