"""`paintbox.fit`, which takes any model."""

import os
from typing import Any, overload

import numpy as np
import pandas as pd

from paintbox.inference import driver
from paintbox.models.checkpoint import Checkpoint, check_writable
from paintbox.models.crosscat.model import CrossCat
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.model import FitT, Model
from paintbox.options import Seed, check_count, generator


@overload
def fit(table: object, model: None = None, **options: Any) -> CrossCatFit: ...
@overload
def fit(table: object, model: Model[FitT], **options: Any) -> FitT: ...
def fit(  # type: ignore[misc]  # the overloads give the result's type; the options are listed once, here
    table: object,
    model: Model[Any] | None = None,
    *,
    chains: int = 4,
    warmup: int | None = None,
    draws: int | None = None,
    keep: int | None = None,
    start: str = "search",
    workers: int | None = None,
    executor: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
    seed: Seed = None,
) -> Any:
    """Draw from a model's posterior by Markov chain Monte Carlo.

    Each chain searches for a good state on its own, makes `warmup` sweeps that are thrown away, and then draws
    with exact moves only. Ctrl-C returns the draws so far.

    Parameters
    ----------
    table : DataFrame, 2-D array or path
        The data. It is not changed.
    model : Model, optional
        By default `CrossCat()`.
    chains : int
        Their agreement is the evidence of convergence, so use at least two.
    warmup : int, optional
        Sweeps per chain before the first draw. By default 20 to 200, fewer on larger tables, after a search that
        goes on while it makes progress.
    draws : int, optional
        Draws per chain. By default the run goes on until its diagnostics pass, or to a cap on work that depends
        on the table's size and not on the clock.
    keep : int, optional
        The most partitions kept per chain, evenly spaced; traces are kept whole. By default as many as fit in
        256 MB, but 50 at least, and 1,000 at most unless `draws` is given.
    start : {"search", "together", "apart"}
        How chains start: from a search guided by the data, with all columns in one view, or with each in its own.
    workers : int, optional
        Threads; by default one per core. The draws do not depend on it.
    executor : concurrent.futures.Executor or distributed.Client, optional
        Runs the chains, in place of `workers`, and is left open. The draws do not depend on it.
    checkpoint : path, optional
        A saved fit, rewritten at one stroke as the run goes on. If it exists, the run continues from it.
    time_limit : float, optional
        Seconds after which to return the draws so far, not counting compilation. There is always one draw a chain.
    progress : bool, optional
        Whether to show a bar. By default it shows in terminals and notebooks.
    seed : int or Generator, optional
        The same seed gives the same draws.

    Raises
    ------
    DataError
        If the table cannot be modelled, or the checkpoint is of another table, model or options.
    MemoryError
        If the fit would not fit in memory. It gives the estimate, and the option that would help.

    Warns
    -----
    ConvergenceWarning
        If the chains have not been shown to agree. It says what disagrees, and what to do.

    Examples
    --------
    >>> import paintbox as pb
    >>> truth = pb.datasets.planted(200, 6, views=2, seed=0)
    >>> pb.fit(truth.table, seed=0).views.nunique()
    2
    """
    if model is None:
        model = CrossCat()
    if not isinstance(model, Model):
        raise TypeError(f"model must be a model such as pb.CrossCat(), not {model!r}.")
    chains = check_count("chains", chains)
    warmup = None if warmup is None else check_count("warmup", warmup, minimum=0)
    draws = None if draws is None else check_count("draws", draws)
    keep = None if keep is None else check_count("keep", keep)
    execution, rng = driver.Execution(workers, time_limit, progress, executor), generator(seed)
    if checkpoint is not None:
        check_writable(checkpoint)
    if isinstance(table, pd.DataFrame | np.ndarray) and table.ndim == 2:
        least = model._least_footprint(table.shape[0], table.shape[1], start)
        driver.check_room(least, execution, chains=chains, draws=draws, keep=keep)
    sampler = model._bind(table, start)
    driver.check_room(model._footprint(sampler), execution, chains=chains, draws=draws, keep=keep)

    file = None if checkpoint is None else Checkpoint(checkpoint, model, sampler)
    save = None if file is None else file.write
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
    result = model._result(sampler, run)
    result._warn_unless_converged()
    return result
