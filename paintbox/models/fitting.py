"""`paintbox.fit`, which takes any model."""

import os
from typing import Any, overload

from paintbox.inference import driver
from paintbox.models.crosscat.model import CrossCat
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.model import FitT, Model
from paintbox.models.multiview.model import Multiview
from paintbox.models.storage.checkpoint import Checkpoint, check_writable, holds_model
from paintbox.options import Seed, check_choice, check_count, generator

METHODS = ("gibbs", "variational")
CHAINS = 4


@overload
def fit(table: object, model: None = None, **options: Any) -> CrossCatFit: ...
@overload
def fit(table: object, model: Model[FitT], **options: Any) -> FitT: ...
def fit(  # type: ignore[misc]  # the overloads give the result's type; the options are listed once, here
    table: object,
    model: Model[Any] | None = None,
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
) -> Any:
    """Draw from a model's posterior by Markov chain Monte Carlo, or from an approximation to it.

    Each chain searches for a good state on its own, makes `warmup` sweeps that are thrown away, and then draws
    with exact moves only. Ctrl-C returns the draws so far.

    Parameters
    ----------
    table : DataFrame, 2-D array or path
        The data, which are not changed. `LatentAttributes` takes a network in its place.
    model : Model, optional
        By default `Multiview()`; but `CrossCat()` for the variational method, and to continue a `checkpoint` of it.
    method : {"gibbs", "variational"}
        "variational", for CrossCat, maximises a mean-field lower bound on the evidence, and makes `draws`
        (200, or fewer on large tables) independent draws from the approximation. It refuses `chains`, `warmup`,
        `keep`, `executor` and `checkpoint`.
    chains : int, optional
        By default 4. Their agreement is the evidence of convergence, so use at least two.
    warmup : int, optional
        Sweeps per chain before the first draw. By default 20 to 200, fewer on larger tables, after a search that
        goes on while it makes progress.
    draws : int, optional
        Draws per chain. By default the run goes on until its diagnostics pass, or to a cap on work that depends
        on the table's size and not on the clock.
    keep : int, optional
        The most partitions kept per chain, evenly spaced; traces are kept whole. By default as many as fit in
        256 MB, but 50 at least, and 1,000 at most unless `draws` is given.
    start : {"search", "together", "apart", "variational"}
        How chains start: from a search guided by the data, with all columns in one view, with each in its own,
        or, for CrossCat, each from a variational fit of its own.
    restarts : int, optional
        For the variational method: separate searches, of which the highest bound is kept. By default 4.
    max_views : int, optional
        The variational method's truncation of the views, by default 30. It warns if it reaches it.
    max_clusters : int, optional
        The same for each view's clusters, by default 50.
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
        If the chains, or the restarts, have not been shown to agree. It says what disagrees, and what to do.

    Examples
    --------
    >>> import paintbox as pb
    >>> truth = pb.datasets.planted(200, 6, views=2, seed=0)
    >>> pb.fit(truth.table, seed=0).views.nunique()
    2
    """
    if model is None:
        model = CrossCat() if method == "variational" or holds_model(checkpoint, CrossCat) else Multiview()
    if not isinstance(model, Model):
        raise TypeError(f"model must be a model such as pb.Multiview(), not {model!r}.")
    gibbs = {"chains": chains, "warmup": warmup, "keep": keep, "executor": executor, "checkpoint": checkpoint}
    variational = {"restarts": restarts, "max_views": max_views, "max_clusters": max_clusters}
    _check_method(method, model, start, variational if method == "gibbs" else gibbs)
    chains = check_count("chains", CHAINS if chains is None else chains)
    warmup = None if warmup is None else check_count("warmup", warmup, minimum=0)
    draws = None if draws is None else check_count("draws", draws)
    keep = None if keep is None else check_count("keep", keep)
    execution, rng = driver.Execution(workers, time_limit, progress, executor), generator(seed)
    if method == "variational":
        approximation = model._approximate(table, execution, rng, start=start, draws=draws, **variational)
        approximation._warn_unless_converged()
        return approximation
    if checkpoint is not None:
        check_writable(checkpoint)
    driver.check_room(model._before_reading(table, start), execution, chains=chains, draws=draws, keep=keep)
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
        sampler, run = file.sampler, file.found
        if not run.finished:
            run = driver.resume(sampler, run, execution, draws=None, save=save)
    result = model._result(sampler, run)
    result._warn_unless_converged()
    return result


def _check_method(method: str, model: Model[Any], start: str, unused: dict[str, Any]) -> None:
    """`unused` holds the options that only the other method takes."""
    check_choice("method", method, METHODS)
    if method not in model._methods:
        raise ValueError(
            f"{type(model).__name__} has no {method} method: only CrossCat has. Use method='gibbs', the default."
        )
    if method == start == "variational":
        raise ValueError("Only Gibbs chains take start='variational'. Leave it out, or use method='gibbs'.")
    for option, value in unused.items():
        if value is not None:
            other = "gibbs" if method == "variational" else "variational"
            instead = "Use restarts= in its place" if option == "chains" else "Leave it out"
            raise ValueError(
                f"With method={method!r}, {option}= does not apply. {instead}, or use method={other!r}."
            )
