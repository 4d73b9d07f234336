"""From data and a model to a fit, for any model."""

import os
from functools import partial
from typing import Any

from paintbox.core.model import FitT, Model
from paintbox.core.rescue import keeping_draws
from paintbox.inference import driver
from paintbox.options import Seed, check_choice, check_count, generator, suggest
from paintbox.storage.checkpoint import Checkpoint, check_writable

METHODS = ("gibbs", "variational")
CHAINS = 4
MOST_CHAINS, MOST_WARMUP = 10_000, 10**9


def fit_model(
    table: object,
    model: Model[FitT],
    *,
    method: str = "gibbs",
    chains: int | None = None,
    warmup: int | None = None,
    draws: int | None = None,
    keep: int | None = None,
    start: str = "search",
    restarts: int | None = None,
    max_views: int | None = None,
    max_clusters: int | None = None,
    workers: int | None = None,
    executor: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
    seed: Seed = None,
) -> FitT:
    """`paintbox.fit`, once the model is chosen."""
    if not isinstance(model, Model):
        remedy = (
            " To fit a function, put @pb.program above it."
            if callable(model) and not isinstance(model, type)
            else ""
        )
        raise TypeError(f"model must be a model such as pb.Multiview(), not {model!r}.{remedy}")
    gibbs = {"chains": chains, "warmup": warmup, "keep": keep, "executor": executor, "checkpoint": checkpoint}
    variational = {"restarts": restarts, "max_views": max_views, "max_clusters": max_clusters}
    _check_method(method, model, start, variational if method == "gibbs" else gibbs)
    chains = check_count("chains", CHAINS if chains is None else chains)
    warmup = None if warmup is None else check_count("warmup", warmup, minimum=0)
    draws = None if draws is None else check_count("draws", draws)
    keep = None if keep is None else check_count("keep", keep)
    if chains > MOST_CHAINS:
        raise ValueError(
            f"chains={chains:,} is over the limit of {MOST_CHAINS:,}. A few are enough: raise draws= instead."
        )
    if (warmup or 0) > MOST_WARMUP and time_limit is None:
        raise ValueError(f"warmup={warmup:,} would never end. Give at most {MOST_WARMUP:,}, or leave it out.")
    execution, rng = driver.Execution(workers, time_limit, progress, executor), generator(seed)
    if method == "variational":
        approximation = model._approximate(table, execution, rng, start=start, draws=draws, **variational)
        approximation._warn_unless_converged()
        return approximation
    if checkpoint is not None:
        check_writable(checkpoint)
    driver.check_room(model._before_reading(table, start), execution, chains=chains, draws=draws, keep=keep)
    sampler = model.bind(table, start)
    driver.check_room(model._footprint(sampler), execution, chains=chains, draws=draws, keep=keep)

    file = None if checkpoint is None else Checkpoint(checkpoint, model, sampler)
    sampler = sampler if file is None else file.sampler
    save = None if file is None else file.write
    with keeping_draws(partial(model.result, sampler)):
        if file is None or file.found is None:
            run = driver.sample(
                sampler, execution, chains=chains, warmup=warmup, draws=draws, rng=rng, keep=keep, save=save
            )
        else:
            rngs = None if seed is None else driver.chain_generators(rng, chains)
            file.check_options(rngs, chains=chains, warmup=warmup, draws=draws, keep=keep)
            run = file.found
            if not run.finished:
                run = driver.resume(sampler, run, execution, draws=None, save=save)
    result = model.result(sampler, run)._take_notes({} if file is None else file.notes)
    result._warn_unless_converged()
    return result


def _check_method(method: str, model: Model[Any], start: str, unused: dict[str, Any]) -> None:
    """`unused` holds the options that only the other method takes."""
    check_choice("method", method, METHODS)
    if method not in model.methods:
        raise ValueError(
            f"{type(model).__name__} has no {method} method: only CrossCat has. Use method='gibbs', the default."
        )
    if not isinstance(start, str):
        raise TypeError(
            f"start must be one of {', '.join(map(repr, model.starts))}, not a {type(start).__name__}. For known "
            "classes of rows, give pb.Multiview(labels=...)."
        )
    if start not in model.starts:
        raise ValueError(f"{type(model).__name__} has no start={start!r}. {suggest(start, model.starts)}")
    if method == start == "variational":
        raise ValueError("Only Gibbs chains take start='variational'. Leave it out, or use method='gibbs'.")
    for option, value in unused.items():
        if value is not None:
            other = "gibbs" if method == "variational" else "variational"
            instead = "Use restarts= in its place" if option == "chains" else "Leave it out"
            raise ValueError(
                f"With method={method!r}, {option}= does not apply. {instead}, or use method={other!r}."
            )
