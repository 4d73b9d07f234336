"""`paintbox.fit` and `paintbox.evidence`, which take any model."""

import inspect
import os
from typing import Any, Never, overload

from paintbox.core.fitting import fit_model
from paintbox.core.model import FitT, Model
from paintbox.eppf.simulation import Estimate
from paintbox.models.crosscat.model import CrossCat
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.multiview.model import Multiview
from paintbox.options import Seed, check_count, generator, suggest
from paintbox.storage.checkpoint import holds_model
from paintbox.tables.reading import read_table


@overload
def fit(table: object, model: None = None, **options: Any) -> CrossCatFit: ...
@overload
def fit(table: object, model: Model[FitT], **options: Any) -> FitT: ...
def fit(  # the overloads give the result's type; the options are listed once, here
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
    **misplaced: Never,
) -> Any:
    """Draw from a model's posterior by Markov chain Monte Carlo, or from an approximation to it.

    Each chain searches for a good state on its own, makes `warmup` sweeps that are thrown away, and then draws
    with exact moves only. Ctrl-C returns the draws so far.

    Parameters
    ----------
    table : DataFrame, 2-D array or path
        The data, which are not changed. `LatentAttributes` takes a network in its place, and a program takes its
        arguments, as a dict or a DataFrame.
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
        Draws per chain. By default the run goes on until its findings are settled, until it stops improving, or to
        a cap on work that depends on the table's size and not on the clock.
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
        Threads, or for a program processes; by default one per core. The draws do not depend on it.
        Those beyond the number of chains update a long table's views side by side.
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
    **misplaced : never
        Any other option is an error, which says where it goes: `types=` in the model, `missing=` in `read_table`.

    Raises
    ------
    DataError
        If the table cannot be modelled, or the checkpoint is of another table, model or options.
    MemoryError
        If the fit would not fit in memory. It gives the estimate, and the option that would help.

    Warns
    -----
    ConvergenceWarning
        If the chains, or the restarts, have not been shown to agree on the findings. It says what disagrees, and what to do.

    Examples
    --------
    >>> import paintbox as pb
    >>> truth = pb.datasets.planted(200, 6, views=2, seed=0)
    >>> pb.fit(truth.table, seed=0).views.nunique()
    2
    """
    if model is None:
        model = CrossCat() if method == "variational" or holds_model(checkpoint, CrossCat) else Multiview()
    for name in misplaced:
        raise TypeError(f"fit has no option {name}=. {_place_of(name, type(model))}")
    del misplaced
    return fit_model(**locals())


def _place_of(option: str, model: type) -> str:
    """Notices name options such as missing= and types=, and `fit` is where a user tries them first."""
    if option in inspect.signature(model).parameters:
        return f"It is the model's: write pb.fit(table, pb.{model.__name__}({option}=...))."
    if option in inspect.signature(read_table).parameters:
        return f"It is read_table's: write pb.fit(pb.read_table(table, {option}=...))."
    return suggest(option, list(inspect.signature(fit).parameters)[:-1])


def evidence(
    data: object,
    model: Model[Any] | None = None,
    *,
    particles: int | None = None,
    steps: int | None = None,
    seed: Seed = None,
) -> Estimate:
    """Estimate the marginal likelihood p(data | model), with everything unknown integrated out.

    Each particle starts from an exact draw of the prior and is led to the posterior by exact moves. Its weight is
    unbiased for the evidence, and particles are independent, so their spread gives the standard error. The
    difference of two models' `log_value` is their log Bayes factor.

    Parameters
    ----------
    data : DataFrame, 2-D array, path or dict
        As for `fit`.
    model : program, CrossCat or Multiview, optional
        By default `Multiview()`.
    particles : int, optional
        The number of independent runs. The standard error falls as its square root.
    steps : int, optional
        How gradually each goes from the prior to the posterior. More steps make the weights more even.
    seed : int or Generator, optional

    Warns
    -----
    ConvergenceWarning
        If fewer than 30 particles carry the estimate. It is then usually too low, and its error too small.

    Examples
    --------
    >>> import paintbox as pb
    >>> @pb.program
    ... def level(m, y):
    ...     m.observe("y", pb.priors.Normal(m.sample("mean", pb.priors.Normal(0, 1)), 1), y)
    >>> found = pb.evidence({"y": [1.0]}, level, seed=0)
    >>> abs(found.log_value - -1.5155) < 4 * found.relative_error  # the log density of Normal(0, sqrt 2) at 1
    True
    """
    model = Multiview() if model is None else model
    if not isinstance(model, Model):
        raise TypeError(f"model must be a model, such as pb.CrossCat(), or a program; not {model!r}.")
    return model._evidence(
        data,
        particles=None if particles is None else check_count("particles", particles, minimum=2),
        steps=None if steps is None else check_count("steps", steps),
        rng=generator(seed),
    )
