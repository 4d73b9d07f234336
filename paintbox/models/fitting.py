"""`paintbox.fit`, which takes any model."""

from typing import Any, overload

from paintbox.inference import driver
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
    start: str = "search",
    workers: int | None = None,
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
    start : {"search", "together", "apart"}
        How chains start: from a search guided by the data, with all columns in one view, or with each in its own.
    workers : int, optional
        Threads; by default one per core. The draws do not depend on it.
    time_limit : float, optional
        Seconds after which to return the draws so far, not counting compilation. There is always one draw a chain.
    progress : bool, optional
        Whether to show a bar. By default it shows in terminals and notebooks.
    seed : int or Generator, optional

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
    execution, rng = driver.Execution(workers, time_limit, progress), generator(seed)
    sampler = model._bind(table, start)
    result = model._result(
        sampler, driver.sample(sampler, execution, chains=chains, warmup=warmup, draws=draws, rng=rng)
    )
    result._warn_unless_converged()
    return result
