"""What the fit of every model has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic

import numpy as np

from paintbox.inference.arviz import Group, export
from paintbox.inference.chains import DrawT
from paintbox.inference.diagnostics import Diagnostics, diagnose
from paintbox.options import Seed, generator
from paintbox.samplers.arrays import Floats

if TYPE_CHECKING:
    from paintbox.inference.run import Run


class Fit(ABC, Generic[DrawT]):
    """Draws from a model's posterior. Answers are worked out when first asked for, and handed out as copies."""

    def __init__(self, run: "Run[DrawT]") -> None:
        self._run = run
        self._chains = run.chains

    def diagnostics(self) -> Diagnostics:
        """Whether the chains agree: `.converged`, a `.table` of R-hat and ESS, and `.advice` in words."""
        return replace(self._diagnostics, table=self._diagnostics.table.copy())

    def to_arviz(
        self, *, log_likelihood: bool = False, posterior_predictive: bool = False, seed: Seed = None
    ) -> Any:
        """Export the run for the installed ArviZ: an `InferenceData` for 0.x, and a `DataTree` for 1.x.

        `posterior` has the traces that do not depend on labels. One that never moves goes to `sample_stats`,
        beside `lp`. Traces are whole, unless either option is on: then they are those of the kept draws.

        A table's cells are in `observed_data`: `numbers` in their own units (times in seconds), and `levels`
        as positions among a column's levels, NaN where missing. Their dimensions are `row`, and
        `number_column` or `level_column`. ArviZ pools columns unless told otherwise: for a panel each, use
        ``plot_ppc(data, flatten=["row"])`` in 0.x, and ``plot_ppc_dist(data, cols=["number_column"],
        var_names="numbers")`` in 1.x.

        Parameters
        ----------
        log_likelihood : bool
            Add each row's log density given the other rows and their clusters, for `loo` and `compare`. The
            row's own clusters are summed out, so that its inverse is a valid importance weight.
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
        return export(self._chains, groups, thinned=log_likelihood or posterior_predictive)

    @cached_property
    def _diagnostics(self) -> Diagnostics:
        return diagnose(self._chains, self._structure_traces())

    @abstractmethod
    def _structure_traces(self) -> Mapping[str, Floats]:
        """Traces, each (chain, draw), that show whether the chains have found the same structure."""

    @abstractmethod
    def _groups(
        self, log_likelihood: bool, posterior_predictive: bool, rng: np.random.Generator
    ) -> Mapping[str, Group]:
        """The observed data, and the groups asked for, under ArviZ's names."""
