"""A model written outside the package, with its own sampler: items that share a rate of events.

Run it, or import `SharedRates` and give it to `pb.fit`. docs/extending.md explains each part.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln, softmax

import paintbox as pb
from paintbox.extend import Cost, Fit, Model, Sampler, Section, register


@register
@dataclass(frozen=True)
class SharedRates(Model):
    """Items fall into blocks by a Dirichlet process. Events are Poisson, at a Gamma(shape, 1) rate a block."""

    concentration: float = 1.0
    shape: float = 1.0

    def simulate(self, exposure, *, seed=None):
        """A table from the prior, with each item's true block."""
        rng = np.random.default_rng(seed)
        block = pb.DirichletProcess(self.concentration).sample(len(exposure), seed=rng)
        events = rng.poisson(rng.gamma(self.shape, size=block.max() + 1)[block] * exposure)
        return pd.DataFrame({"events": events, "exposure": exposure, "block": block})

    def bind(self, data, start):
        table = pd.DataFrame(data)[["events", "exposure"]].astype(float)
        if not ((table["events"] >= 0) & (table["exposure"] > 0)).all():
            raise pb.DataError("Every row needs events of 0 or more, and an exposure above 0.")
        return RateSampler(self, table)

    def restore(self, parts, chains):
        return self.bind(parts["table"], "search")

    def result(self, sampler, run):
        return RatesFit(self, sampler, run)


@dataclass(frozen=True)
class RateSampler(Sampler):
    """Collapsed Gibbs sampling (Neal 2000, algorithm 3). A state, and a draw, is {"labels": array}."""

    model: SharedRates
    table: pd.DataFrame
    trace_names = ("log_joint", "n_blocks")

    @property
    def items(self):
        return self.table.index

    def parts(self):
        return {"table": self.table}

    def start(self, rng, budget):
        return {"labels": pb.DirichletProcess(self.model.concentration).sample(len(self.table), seed=rng)}

    def sweep(self, state, rng):
        labels, cells = state["labels"].copy(), self.table.to_numpy()
        for item, own in enumerate(cells):
            others = np.arange(len(labels)) != item
            labels[others] = np.unique(labels[others], return_inverse=True)[1]
            weights = np.append(np.bincount(labels[others]), self.model.concentration)
            sums = block_sums(labels[others], cells[others], len(weights))
            scores = np.log(weights) + self.log_marginal(sums + own) - self.log_marginal(sums)
            labels[item] = rng.choice(len(weights), p=softmax(scores))
        blocks = labels.max() + 1
        log_prior = pb.DirichletProcess(self.model.concentration).logpmf(labels)
        log_joint = log_prior + self.log_marginal(block_sums(labels, cells, blocks)).sum()
        return {"labels": labels}, (log_joint, blocks), {"labels": labels}

    def log_marginal(self, sums):
        """Of blocks with these total events and exposures, up to a factor that no partition changes."""
        shape = self.model.shape + sums[:, 0]
        return gammaln(shape) - gammaln(self.model.shape) - shape * np.log1p(sums[:, 1])

    def partition(self, draw):
        return pb.FeaturePartition(draw["labels"][:, None])

    def cost(self, state):
        return Cost(sweep=100_000 * len(self.table), draw=state["labels"].nbytes)


class RatesFit(Fit):
    def rates(self):
        """Each item's posterior mean rate."""
        cells, means = self.sampler.table.to_numpy(), []
        for draw in self.kept():
            events, exposure = block_sums(draw["labels"], cells, len(cells))[draw["labels"]].T
            means.append((self.model.shape + events) / (1 + exposure))
        return pd.Series(np.mean(means, axis=0), self.sampler.items, name="rate")

    def findings(self):
        rates = self.rates()
        return [*super().findings(), Section("Rates", (f"From {rates.min():.2f} to {rates.max():.2f}.",))]


def block_sums(labels, cells, blocks):
    return np.column_stack([np.bincount(labels, column, blocks) for column in cells.T])


if __name__ == "__main__":
    truth = SharedRates().simulate(np.full(20, 50.0), seed=2)
    print(pb.fit(truth, SharedRates(), seed=0).summary())
