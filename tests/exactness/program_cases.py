"""A linear program under each kind of law, and short chains that start from exact draws of its posterior.

Such chains need no warm-up, and a move need not be ergodic to be judged alone.
"""

import functools
import math
from functools import partial

import numpy as np
from gibbs_weights import MIXED
from scipy.special import betaln

import paintbox as pb
from paintbox.models.programs.moves.shifts import Shifts, shifted
from paintbox.models.programs.structures.laws import structure_of

from . import oracle, program_oracle
from .harness import Comparison
from .program_oracle import SCALES, allocations, beta_sticks, dependent, factorial, given_sticks

Y = np.array([1.2, -0.3, 0.8, 0.1])
KINDS = ("itemwise", "interacting")
NOISE_SD = 0.6


def restaurant(concentration, discount=0.0):
    law = pb.PitmanYor(concentration, discount) if discount else pb.DirichletProcess(concentration)
    return law, partial(oracle.pitman_yor, concentration=concentration, discount=discount)


def two_restaurants(sizes):
    return np.logaddexp(oracle.pitman_yor(sizes, -0.2, 0.4), oracle.pitman_yor(sizes, 3.0, 0.4)) - np.log(2)


def beta_fraction(_, rng):
    return rng.beta(2.0, 2.5)


def frequencies(held):
    first, second = held.sum(axis=0)
    learned = math.exp(betaln(0.8 + second, 1.2 + len(held) - second) - betaln(0.8, 1.2))
    return 0.35**first * 0.65 ** (len(held) - first) * learned


def overlaps(held):
    lengths = {(1, 0, 0): 0.2, (1, 1, 0): 0.3, (0, 1, 1): 0.25, (0, 0, 1): 0.1, (0, 0, 0): 0.15}
    return math.prod(lengths.get(tuple(row), 0.0) for row in held)


# Each law of one partition, beside its probability in plain code.
DIRICHLET, PITMAN_YOR = restaurant(1.3), restaurant(0.2, 0.4)
FINITE = pb.FiniteDirichlet(3, 0.7), partial(oracle.finite_dirichlet, concentration=0.7, blocks=3)
GNEDIN = pb.Gnedin(0.4), partial(oracle.gnedin, gamma=0.4)
GIBBS = MIXED, two_restaurants
DUSTY = pb.Paintbox([0.2, 0.55]), partial(given_sticks, weights=[0.2, 0.55])
BROKEN = pb.StickBreaking(beta_fraction), partial(beta_sticks, a=2.0, b=2.5)
NO_COLOURS = None, None
TABLES = [[0.7, 0.3]], [[0.75, 0.25, 0.0], [0.1, 0.3, 0.6]]


def single(pair):
    return pair[0], partial(factorial, 4, pair[1])


def independent(*pairs):
    laws, plain = zip(*pairs, strict=True)
    return pb.FactorialPaintbox(laws), partial(factorial, 3, *plain)


def chained(pairs, colours):
    (laws, plain), (shared, colouring) = zip(*pairs, strict=True), zip(*colours, strict=True)
    law = pb.DependentPaintbox(laws, colours=shared) if any(shared) else pb.FragmentationChain(laws)
    return law, partial(dependent, 3, plain, colouring)


LAWS = {
    "dirichlet": single(DIRICHLET),
    "pitman-yor": single(PITMAN_YOR),
    "finite": single(FINITE),
    "gibbs": single(GIBBS),
    "dusty": single(DUSTY),
    "broken": single(BROKEN),
    "factorial": independent(GNEDIN, GIBBS),
    "fragmenting": chained([restaurant(0.6), PITMAN_YOR], [NO_COLOURS]),
    "dependent": chained([DIRICHLET, restaurant(0.6)], [PITMAN_YOR]),
    "given": (pb.DependentPaintbox.from_weights(*TABLES), partial(program_oracle.markov_colours, 3, TABLES)),
    "frequencies": (
        pb.FeatureFrequencies([0.35, pb.priors.Beta(0.8, 1.2)]),
        partial(allocations, 3, 2, frequencies),
    ),
    "sets": (pb.FeaturePaintbox([(0, 0.5), (0.2, 0.75), (0.5, 0.85)]), partial(allocations, 3, 3, overlaps)),
    "buffet": (pb.IndianBuffet(0.9, 0.8, 0.3), partial(program_oracle.buffet, 3, 0.9, 0.8, 0.3)),
}
# Three features, with a step of each kind; and explicit sticks in every place that a paintbox can have.
DEEP = {
    "coloured first": chained([DIRICHLET, FINITE, restaurant(0.6)], [DIRICHLET, NO_COLOURS]),
    "coloured last": chained([restaurant(0.6), PITMAN_YOR, FINITE], [NO_COLOURS, DIRICHLET]),
    "on sticks": chained([DUSTY, BROKEN], [DUSTY]),
}


@functools.cache
def prior_of(law):
    return (LAWS | DEEP)[law][1]()


def noise_of(kind, items):
    """Items interact through noise that they share."""
    lags = np.abs(np.subtract.outer(range(items), range(items)))
    return NOISE_SD**2 * (np.eye(items) if kind == "itemwise" else 0.5**lags)


def linear_program(law, kind, items):
    noise = noise_of(kind, items)
    precision, constant = np.linalg.inv(noise), -0.5 * np.linalg.slogdet(2 * np.pi * noise)[1]
    prior, unscaled = pb.priors.Normal(0, 1), isinstance(law, pb.IndianBuffet)

    @pb.program
    def linear(m, y):
        effects = m.per_block("effect", m.partition("z", law, items=len(y)), prior).reshape(len(y), -1)
        signal = effects.sum(axis=1) if unscaled else effects @ SCALES[: effects.shape[1]]
        if kind == "itemwise":
            m.observe("y", pb.priors.Normal(signal, NOISE_SD), y)
        else:
            m.factor("y", constant - 0.5 * (y - signal) @ precision @ (y - signal))

    return linear


class Case:
    def __init__(self, law, kind):
        self.law, self.prior = (LAWS | DEEP)[law][0], prior_of(law)
        items = self.prior[0].shape[-1]
        self.data, self.program = {"y": Y[:items]}, linear_program(self.law, kind, items)
        self.posterior = program_oracle.Posterior(self.prior, Y[:items], noise_of(kind, items))
        self.sampler = self.program.bind(self.data, "search")
        assert ("z" in self.sampler.strategy.axes) == (kind == "itemwise")
        self._starts, self._rng = [], np.random.default_rng(0)

    def shared(self, blocks):
        both = ((blocks.T[:, None] == blocks.T[..., None]) & (blocks.T >= 0)[..., None]) * 1.0
        return both.sum(axis=0, keepdims=True) if isinstance(self.law, pb.IndianBuffet) else both

    def design(self, blocks):
        scales = (
            np.ones(blocks.shape[1]) if isinstance(self.law, pb.IndianBuffet) else SCALES[: blocks.shape[1]]
        )
        return scales @ (blocks[..., None] == np.arange(blocks.max(initial=0) + 1))

    def starts(self, count):
        """By rejection from the law's own draws, which have what it hides. A fault in those would show too."""
        structure, posterior, rng = structure_of(self.law), self.posterior, self._rng
        while len(self._starts) < count:
            seating = structure.draw(len(posterior.y), rng)
            height = program_oracle.log_marginal(self.shared(seating["blocks"]), posterior.y, posterior.noise)
            if rng.random() * posterior.likelihoods.max() < math.exp(height):
                effects = posterior.effects(self.design(seating["blocks"]), rng)
                scores = {"": np.zeros((1, 0)), "z": effects[:, None]}
                self._starts.append({"seatings": {"z": seating}, "scores": scores})
        return self._starts[:count]

    def compare(self, move, chains, steps, *, paired=True):
        rng, starts, shared, signals, squares = np.random.default_rng(1), self.starts(chains), [], [], []
        tuned = tuning_for(self.sampler, starts[0])
        for start in starts:
            walker = self.sampler.walker(start | tuned, rng)
            for step in range(steps + 1):
                if step:
                    with np.errstate(all="ignore"):
                        move(walker)
                blocks = walker.seatings["z"]["blocks"]
                design = self.design(blocks)
                shared.append(self.shared(blocks))
                effects = walker.scores["z"][: design.shape[1], 0]
                signals.append(design @ effects)
                squares.append((effects[design.any(axis=0)] ** 2 - 1).sum())
        found = self.posterior.of_blocks(np.array(shared)) | self.posterior.of_signals(np.array(signals))
        found["effects"] = np.array(squares)  # the signals do not show a ridge between features
        traces = {name: trace.reshape(chains, steps + 1) for name, trace in found.items()}
        return compare_chains(traces, self.posterior.expectations(), paired=paired)


case_of = functools.cache(Case)


def tuning_for(sampler, state):
    """Any tuning is valid. The ridges are measured as warm-up would, once for all chains."""
    widths = sampler.bound.outline.widths
    tuned = {
        "tuning": {owner: np.zeros((2, n)) for owner, n in widths.items()},
        "information": np.zeros((0, 0)),
    }
    if shifted(sampler.bound.outline):
        tuned["information"] = Shifts(sampler.walker(state | tuned, np.random.default_rng(0))).information()
    return tuned


def compare_chains(traces, exact, *, paired=True):
    """Traces are (chains, 1 + steps), and are judged in units of four standard deviations.

    Each is held to its expectation, if that is known. If `paired`, it is held to its start too, which tells far more
    of a move that does little.
    """
    comparison = Comparison(independent=True)
    for name, trace in traces.items():
        unit = 4 * max(trace.std(), 0.2)  # with the floor on errors, so that a rare event may fail to occur
        if name in exact:
            comparison.mean(name, trace[:, 1:].ravel() / unit, exact[name] / unit, least_variance=1 / 16)
        if paired:
            change = (trace[:, 1:] - trace[:, :1]).ravel() / unit
            comparison.mean(f"change in {name}", change, 0.0, least_variance=1e-6)
    return comparison
