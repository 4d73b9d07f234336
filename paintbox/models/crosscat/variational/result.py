"""A CrossCat fit whose draws come from the mean-field approximation."""

from functools import cached_property
from typing import Any, NoReturn, cast

import pandas as pd

from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.wording import counted
from paintbox.errors import ConvergenceWarning, warn
from paintbox.inference.diagnostics import Diagnostics
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.crosscat.variational.record import Approximation, Restart, judge


class VariationalFit(CrossCatFit):
    """A `CrossCatFit` from ``method="variational"``: one chain of independent draws from an approximation.

    Examples
    --------
    >>> import paintbox as pb
    >>> table = pb.datasets.planted(100, 6, views=2, seed=0).table
    >>> fit = pb.fit(table, method="variational", restarts=2, seed=0)
    >>> fit.method, fit.draws.views.shape, fit.bounds.shape[1]
    ('variational', (1, 200, 6), 2)
    """

    def __repr__(self) -> str:
        verdict = "" if self._diagnostics.converged else ", not converged"
        return f"<CrossCatFit: {self._headline}; approximate (variational){verdict}. See .summary()>"

    @property
    def method(self) -> str:
        return "variational"

    @property
    def bounds(self) -> pd.DataFrame:
        """The lower bound on the log evidence: rounds x restarts, NaN after a restart has ended."""
        traces = {number: pd.Series(restart.bounds) for number, restart in enumerate(self._restarts)}
        return pd.DataFrame(traces, copy=True).rename_axis(index="round", columns="restart")

    def diagnostics(self) -> Diagnostics:
        """Whether the bound converged and restarts agree: `.converged`, a `.table` of restarts, and `.advice`.

        This says nothing of how near the approximation is to the posterior.
        """
        return super().diagnostics()

    def resume(self, **options: Any) -> NoReturn:
        """Raise, since there are no chains to continue."""
        raise ValueError(
            "A variational fit has no chains to continue. For exact draws, fit again with method='gibbs' and"
            " start='variational'; for a closer search, with more restarts=."
        )

    def add_rows(self, rows: object, **options: Any) -> NoReturn:
        """Raise, since there are no chains to carry over."""
        raise ValueError(
            "A variational fit has no chains to carry over to more rows. Fit the longer table afresh, or add"
            " rows to a fit made with method='gibbs'."
        )

    @property
    def _restarts(self) -> tuple[Restart, ...]:
        return cast(Approximation, self._sampler).restarts

    @cached_property
    def _diagnostics(self) -> Diagnostics:
        return judge(self._restarts)

    def _verdict(self) -> Section:
        heading = f"Approximate: variational, the best of {counted(len(self._restarts), 'restart')}."
        if not self._diagnostics.converged:
            heading += " Not converged: treat what follows as provisional."
        return Section(heading, (self._diagnostics.advice.partition(". ")[2],))

    def _warn_unless_converged(self) -> None:
        if not self._diagnostics.converged:
            warn(self._diagnostics.advice, ConvergenceWarning)
