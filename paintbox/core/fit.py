"""What the fit of every model has."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Generic, Self

import numpy as np

from paintbox.core import upward
from paintbox.core.draws import FeatureDraws
from paintbox.core.rescue import keeping_draws
from paintbox.core.summaries.layout import Section, Summary
from paintbox.core.summaries.sections import in_brief, verdict
from paintbox.core.summaries.wording import counted, listed
from paintbox.errors import ConvergenceWarning, DataError, warn
from paintbox.inference import driver
from paintbox.inference.arviz import Group, export
from paintbox.inference.chains import Chains, DrawT
from paintbox.inference.diagnostics import Diagnostics, diagnose
from paintbox.inference.findings import findings_of
from paintbox.inference.run import Run
from paintbox.inference.sampler import Sampler
from paintbox.options import Seed, check_count, generator
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.partitions.labels import evenly_spaced
from paintbox.storage import fits
from paintbox.storage.checkpoint import Checkpoint, check_writable


class Fit(Generic[DrawT]):
    """Draws from a model's posterior. Answers are worked out when first asked for, and handed out as copies.

    A subclass adds its model's answers, from `kept` and `sampler`, and puts them into words in `findings`.
    """

    _public_name: ClassVar[str] = ""  # of a subclass that users know by its base

    def __init__(self, model: object, sampler: Sampler[DrawT], run: Run[DrawT]) -> None:
        self._model: Any = model
        self._sampler = sampler
        self._run = run
        self._notes: Mapping[
            str, Any
        ] = {}  # what the user has decided about the draws, which is saved with them

    def __repr__(self) -> str:
        kind = self._public_name or type(self).__name__
        if self._run.draws == 0:
            return f"<{kind}: saved during warm-up. See .resume()>"
        return f"<{kind}: {self._headline}; {in_brief(self._diagnostics)}. See .summary()>"

    @cached_property
    def _chains(self) -> Chains[DrawT]:
        if self._run.draws == 0:
            raise DataError("This fit was saved during warm-up, so it has no draws yet. Use fit.resume().")
        return self._run.chains

    @property
    def method(self) -> str:
        """How the draws were made: "gibbs", by exact moves, or "variational", from an approximation."""
        return "gibbs"

    @property
    def model(self) -> Any:
        """The model that was fitted."""
        return self._model

    @property
    def sampler(self) -> Sampler[DrawT]:
        """The model bound to its data. What else a built-in sampler holds is internal."""
        return self._sampler

    @property
    def draws(self) -> FeatureDraws[DrawT]:
        """The draws themselves: `.feature_partitions()` and the scalar `.traces`."""
        return FeatureDraws(self._chains, self._sampler)

    def kept(self, most: int | None = None) -> list[DrawT]:
        """The sampler's own draws, not copied, chain after chain: all, or at most so many, evenly spaced.

        The form of a built-in model's is internal: use `draws`.
        """
        draws = [draw for chain in self._chains.kept for draw in chain]
        chosen = range(len(draws)) if most is None else evenly_spaced(len(draws), check_count("most", most))
        return [draws[number] for number in chosen]

    def feature_partition(self) -> FeaturePartition:
        """The point estimate, a partition of the items for each feature. By default, the most probable draw."""
        heights = self._chains.traces[self._run.trace_names[0]][:, :: self._chains.stride]
        return self._sampler.partition(self.kept()[int(heights.argmax())])

    def findings(self) -> Sequence[Section]:
        """The sections of `summary` that follow its verdict, an overview first."""
        sizes = [sorted(counts, reverse=True) for counts in self.feature_partition().counts]
        lines = (
            f"Feature {j}: blocks of {listed(list(map(str, own)))} items." for j, own in enumerate(sizes)
        )
        return [Section(self._headline, tuple(lines))]

    def summary(self) -> Summary:
        """The findings in words: whether to trust them, the segments, views or features, and what marks each.

        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xy" * 30), "b": list("uv" * 30)}, chains=2, draws=30, seed=0)
        >>> "View 0: 2 columns, 2 clusters" in str(fit.summary())
        True
        """
        return self._summary

    def diagnostics(self) -> Diagnostics:
        """Whether the chains agree: `.settled`, with `.findings`; `.converged`, with a `.table`; and `.advice`."""
        found = self._diagnostics
        return replace(found, table=found.table.copy(), findings=found.findings.copy())

    def resume(
        self,
        *,
        draws: int | None = None,
        workers: int | None = None,
        executor: Any = None,
        checkpoint: str | os.PathLike[str] | None = None,
        time_limit: float | None = None,
        progress: bool | None = None,
    ) -> Self:
        """Continue the chains as if they had never stopped, and return a new fit with all the draws.

        With `draws`, make that many more per chain. Without, finish a run that was cut short, or else go on
        until it converges or an allowance of work is spent, even if its findings are settled. The other options are those of `paintbox.fit`;
        a `checkpoint` that exists must hold this fit, or an earlier stage of it.

        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, draws=20, seed=0)
        >>> fit.resume(draws=10).draws.views.shape
        (4, 30, 4)
        """
        draws = None if draws is None else check_count("draws", draws)
        execution, save = driver.Execution(workers, time_limit, progress, executor), None
        if checkpoint is not None:
            check_writable(checkpoint)
            file = Checkpoint(checkpoint, self._model, self._sampler)
            file.check_precedes(self._sampler, self._run)
            file.notes, save = self._notes, file.write
        result = partial(self._like, notes=self._notes)
        with keeping_draws(result):
            longer = result(driver.resume(self._sampler, self._run, execution, draws=draws, save=save))
        longer._warn_unless_converged()
        return longer

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit to one file, which `paintbox.load` opens in this release and every later one.

        The file holds the whole table, so share it only with those who may see that. It replaces an existing
        file at one stroke: a save that fails leaves the old one. See `paintbox.load` for an example.

        Raises
        ------
        DataError
            If a column holds objects that no file can, such as instances of your own classes.
        """
        fits.write(path, self._model, self._sampler, self._run, self._notes)

    def to_arviz(
        self, *, log_likelihood: bool = False, posterior_predictive: bool = False, seed: Seed = None
    ) -> Any:
        """Export the run for the installed ArviZ: an `InferenceData` for 0.x, and a `DataTree` for 1.x.

        `posterior` has the traces that do not depend on labels. One that never moves goes to `sample_stats`,
        beside `lp`. Traces are whole, unless either option is on: then they are those of the kept draws.

        A program's `posterior` has every named value, at the kept draws, and its `observed_data` are by name too.

        A table's cells are in `observed_data`: `numbers` in their own units (times in seconds), and `levels`
        as positions among a column's levels, NaN where missing. Their dimensions are `row`, and
        `number_column` or `level_column`. ArviZ pools columns unless told otherwise: for a panel each, use
        ``plot_ppc(data, flatten=["row"])`` in 0.x, and ``plot_ppc_dist(data, cols=["number_column"],
        var_names="numbers")`` in 1.x.

        Parameters
        ----------
        log_likelihood : bool
            Add each row's log density given the other rows and their clusters, for `loo` and `compare`. The
            row's own clusters or features are summed out, so that its inverse is a valid importance weight.
            `LatentFeatures` thins the draws to bound the work, and raises ValueError if it has too many features.
            `Multiview` also sums out the row's factors, and on a large table thins to no fewer than 400 draws.
            So does a program, as `items`; where its items interact, each statement has its own terms in their place.
        posterior_predictive : bool
            Add a new value for each observed cell, drawn given the row's clusters. On a large table these
            are for an evenly spaced subset of the draws.
        seed : int or Generator, optional
            For the predictive draws.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, draws=20, seed=0)
        >>> fit.to_arviz(log_likelihood=True)["log_likelihood"]["rows"].shape
        (4, 20, 40)
        """
        groups = self._groups(log_likelihood, posterior_predictive, generator(seed))
        thinned = log_likelihood or posterior_predictive or "posterior" in groups
        return export(self._exported(log_likelihood), groups, thinned=thinned, method=self.method)

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        outcomes: Sequence[Any] | None = None,
        weights: object = None,
        seed: Seed = 0,
    ) -> Path:
        """Write one HTML page, and return its path: the segments, their outcomes and a map; then details and checks.

        The page needs no other file and no network. It shows the columns' names and typical values, and
        those of a cluster of one row are that row's. An existing file is replaced only once the page is whole.

        Parameters
        ----------
        title : str, optional
            The page's heading.
        outcomes : list of labels, optional
            The columns to compare between segments. By default, the first 12 in the model's ``ignore=`` that are
            not identifiers, free text, times or the weights.
        weights : label, Series or array, optional
            Survey weights, as for `CrossCatFit.segments`. A model without segments refuses these and `outcomes`.
        seed : int or Generator, optional
            For the map's sample and the predictive checks. It is fixed by default, so that a fit always gives the
            same page.
        """
        return upward.write_report(self, path, title=title, outcomes=outcomes, weights=weights, seed=seed)

    def _like(self, run: Run[DrawT], notes: Mapping[str, Any]) -> Self:
        return type(self)(self._model, self._sampler, run)._take_notes(notes)

    def _take_notes(self, notes: Mapping[str, Any]) -> Self:
        """For a fit that has just been made. A subclass checks its own notes, which may come from a file."""
        self._notes = notes
        return self

    @cached_property
    def _diagnostics(self) -> Diagnostics:
        chains, sampler = self._chains, self._sampler
        return diagnose(
            chains, sampler.structure_traces(chains), findings_of(sampler, chains), hint=self._hint
        )

    @property
    def _hint(self) -> str:
        """What else this model offers when chains disagree."""
        return ""

    @cached_property
    def _summary(self) -> Summary:
        return Summary(self._verdict(), tuple(self.findings()))

    def _verdict(self) -> Section:
        return verdict(self._chains, self._diagnostics)

    @property
    def _headline(self) -> str:
        """The data's size and what was found, in a few words."""
        items, features = self.feature_partition().shape
        return f"{counted(items, 'item')}; {counted(features, 'feature')}"

    def _exported(self, log_likelihood: bool) -> Chains[DrawT]:
        """The chains for ArviZ. A model whose log likelihood is costly may thin them."""
        return self._chains

    def _warn_unless_converged(self) -> None:
        if self._run.ending == "interrupted":  # the diagnostics would keep the user waiting
            advice = (
                f"Interrupted after {self._run.draws} draws a chain. See fit.diagnostics(), or fit.resume()."
            )
        elif self._run.ending == "settled" or self._diagnostics.settled:
            return
        else:
            advice = self._diagnostics.advice
        warn(advice, ConvergenceWarning)

    def _groups(
        self, log_likelihood: bool, posterior_predictive: bool, rng: np.random.Generator
    ) -> Mapping[str, Group]:
        """The observed data, and the groups asked for, under ArviZ's names."""
        if log_likelihood or posterior_predictive:
            option = "log_likelihood" if log_likelihood else "posterior_predictive"
            raise ValueError(f"A fit of {type(self._model).__name__} cannot give {option}. Leave it out.")
        return {}
