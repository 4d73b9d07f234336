"""The fit of a program."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logsumexp

from paintbox.core.export import thinned
from paintbox.core.fit import Fit
from paintbox.core.summaries.layout import Section
from paintbox.inference.arviz import Group
from paintbox.inference.chains import Chains
from paintbox.models.programs import export, predictive, summary
from paintbox.models.programs.draws import Draw, ProgramDraws
from paintbox.models.programs.estimate import PointEstimate, block_table, point_estimate
from paintbox.models.programs.sampler import ProgramSampler
from paintbox.options import Seed, check_count, generator, suggest
from paintbox.partitions.estimates import MAX_DRAWS
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.priors import check_number
from paintbox.samplers.arrays import Floats

_LOO_WORK, _FEWEST_FOR_LOO = 20e9, 400  # in the units of `Cost.sweep`; and draws in all


class ProgramFit(Fit[Draw]):
    """Draws from a program's posterior.

    Opened without its program, it has its draws, estimates, diagnostics and summary. Whatever runs the program
    again, from `resume` to `simulate`, needs ``pb.load(path, model=program)``.

    Examples
    --------
    >>> import paintbox as pb
    >>> @pb.program
    ... def mixture(m, y):
    ...     z = m.partition("z", pb.DirichletProcess(1.0), items=len(y))
    ...     m.observe("y", pb.priors.Normal(m.per_block("mean", z, pb.priors.Normal(0, 10)), 1), y)
    >>> fit = pb.fit({"y": [-9.0, -8.5, -9.2, -8.8, 7.1, 6.9, None]}, mixture, draws=50, seed=0)
    >>> fit.draws["mean"].shape, fit.blocks()["mean"].round().tolist()
    ((4, 50, 7), [-9.0, 7.0])
    >>> fit.simulate(draws=3, seed=0)["y"].shape, fit.impute(seed=0)["y"].shape
    ((3, 7), (7,))
    >>> near, far = fit.logpdf({"y": [7.0, 0.0]}, seed=0)
    >>> bool(near > far)
    True
    """

    _sampler: ProgramSampler

    @property
    def draws(self) -> ProgramDraws:
        """Every named value, as ``fit.draws["z"]``; and the scalar `.traces`."""
        return ProgramDraws(self._chains, self._sampler, self._sampler.bound.outline)

    def feature_partition(self, name: str | None = None) -> FeaturePartition:
        """The point estimate of the partition of this name, by default the program's first.

        Each feature has the least expected variation of information from its draws. In a feature allocation, an
        item holds the features that it holds in most draws. Features that can swap places are matched first.
        """
        estimate = self._estimate(name)
        return FeaturePartition(estimate.labels, off=0 if estimate.partition.binary else None)

    def blocks(self, name: str | None = None, *, quantile: float = 0.5) -> pd.DataFrame:
        """A row for each block of the point estimate, by feature and from the largest: its size and its values.

        The columns are `items`; `certainty`, the mean share of draws that agree on a member's block; and that
        posterior `quantile` of each value from `m.per_block`. A feature allocation lists each feature's holders.
        """
        quantile = check_number("quantile", quantile, 0.0, 1.0)
        return block_table(self._estimate(name), self._sampler.bound.outline, quantile)

    def labels(self, name: str | None = None) -> pd.DataFrame:
        """Each item's block in each feature of the point estimate, numbered as in `blocks`."""
        estimate = self._estimate(name)
        own = estimate.partition.name in predictive.over_items(self._sampler)
        frame = pd.DataFrame(estimate.labels, self._sampler.items if own else None, copy=True)
        return frame.rename_axis(columns="feature")

    def simulate(self, data: object = None, *, draws: int | None = None, seed: Seed = None) -> dict[str, Any]:
        """Draw every named value from the posterior predictive distribution, observations included.

        Parameters
        ----------
        data : dict or DataFrame, optional
            The arguments for new items, which join the fitted blocks or open their own. Observations may be None.
            By default the fitted items are replicated, each in its own blocks.
        draws : int, optional
            With it, each value has a first axis of so many draws.
        seed : int or Generator, optional
        """
        sampler, rng = self._sampler, generator(seed)
        chosen = self._some(draws, rng)
        if data is None:
            bound, traces = sampler.bound, [predictive.replicate(sampler, draw, rng) for draw in chosen]
        else:
            bound = predictive.for_new_items(sampler, data, chosen[0], simulating=True)
            traces = [predictive.simulate_new(sampler, bound, draw, rng) for draw in chosen]
        return predictive.together([predictive.named_values(bound.outline, trace) for trace in traces], draws)

    def impute(self, *, draws: int | None = None, seed: Seed = None) -> dict[str, NDArray[Any]]:
        """The data of each `m.observe`, with the posterior predictive median in place of each NaN.

        With `draws`, each has a first axis of so many completions, drawn at random, for multiple imputation.
        """
        rng = generator(seed)
        chosen = self._some(MAX_DRAWS if draws is None else draws, rng)
        runs = [predictive.replicate(self._sampler, draw, rng, filling=True).values for draw in chosen]
        names = [one.name for one in self._sampler.bound.outline.of_kind("observe")]
        if not names:
            raise ValueError(f"Program {self._model.name!r} has no m.observe, so it has no data to fill in.")
        filled = {name: np.array([run[name] for run in runs]) for name in names}
        if draws is not None:
            return filled
        return {name: np.quantile(values, 0.5, axis=0, method="nearest") for name, values in filled.items()}

    def logpdf(self, data: object, *, seed: Seed = None) -> Floats:
        """The posterior predictive log density of each new item's observations, shape (items,).

        Each item is scored alone, with its blocks summed out, by Monte Carlo over up to 400 draws. It needs a
        program in which an item's likelihood depends on its own blocks alone.
        """
        sampler, rng, draws = self._sampler, generator(seed), self.kept(MAX_DRAWS)
        if not predictive.is_itemwise(sampler):
            raise ValueError(
                f"Program {self._model.name!r} has no likelihood for one item alone. Compare models with "
                "pb.evidence, or with fit.to_arviz(log_likelihood=True)."
            )
        bound = predictive.for_new_items(sampler, data, draws[0], simulating=False)
        scores = [predictive.summed_out(sampler, bound, draw, rng) for draw in draws]
        return np.asarray(logsumexp(scores, axis=0) - math.log(len(draws)))

    def findings(self) -> Sequence[Section]:
        estimates = list(self._estimates.values())
        return summary.sections(self._sampler, estimates, self.kept(MAX_DRAWS), self._chains.traces)

    @property
    def _headline(self) -> str:
        return summary.headline(self._sampler, list(self._estimates.values()))

    @cached_property
    def _estimates(self) -> dict[str, PointEstimate]:
        draws, alike = self.kept(MAX_DRAWS), self._sampler.strategy.interchangeable
        return {
            one.name: point_estimate(one, alike[one.name], draws)
            for one in self._sampler.bound.outline.partitions
        }

    def _estimate(self, name: str | None) -> PointEstimate:
        names = list(self._estimates)
        if not names:
            raise ValueError(
                f"Program {self._model.name!r} has no m.partition. Read its values, as fit.draws[name]."
            )
        if name is not None and name not in names:
            raise ValueError(f"The program has no partition {name!r}. {suggest(name, names)}")
        return self._estimates[names[0] if name is None else name]

    def _some(self, draws: int | None, rng: np.random.Generator) -> list[Draw]:
        """At random, and none twice while any is unused."""
        kept, count = self.kept(), 1 if draws is None else check_count("draws", draws)
        return [kept[number] for number in np.resize(rng.permutation(len(kept)), count)]

    def _exported(self, log_likelihood: bool) -> Chains[Draw]:
        if not (log_likelihood and predictive.is_itemwise(self._sampler)):
            return self._chains
        draws = len(self.kept())
        work = draws * self._sampler.cost(self._run.members[0].state).sweep
        return thinned(self._chains, max(1, min(math.ceil(work / _LOO_WORK), draws // _FEWEST_FOR_LOO)))

    def _groups(
        self, log_likelihood: bool, posterior_predictive: bool, rng: np.random.Generator
    ) -> Mapping[str, Group]:
        return export.groups(
            self._sampler, self._exported(log_likelihood), log_likelihood, posterior_predictive, rng
        )
