"""Find a chain's first state. Nothing here is kept as a draw, so it need not be exact.

Three structures compete, since each succeeds where the others fail. CrossCat's disjoint views include those that
differ only in spread. A local search on an additive stand-in takes their products apart. Views grown one by one
from nothing can each span most of a wide table. Each is polished briefly in the model, and the best at length.
"""

import numpy as np

from paintbox.core.packing import first_law_parameters, moderate_draw
from paintbox.core.search import Scored, Search, best_of
from paintbox.inference.sampler import Budget
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.overlapping.additive import Additive
from paintbox.models.overlapping.chain import Chain
from paintbox.models.overlapping.polishing import Polisher, settle
from paintbox.models.overlapping.regrouping import improve
from paintbox.models.overlapping.setting import Setting
from paintbox.models.overlapping.state import State
from paintbox.partitions.labels import by_size
from paintbox.samplers.arrays import Bools, Floats, Ints

SEARCHED_ROWS = 2_000
_MOST_CLUSTERS = 64  # that the stand-in takes from a view of CrossCat's
_SETTLING = 8  # sweeps
# For growing and again for polishing, beside what patience allows.
_WORK = 0.5e9  # in the units of `Cost.sweep`
_TRIES = 10  # so that a large table, on which the work buys little, is searched too; patience doubles them


def first_state(
    setting: Setting, crosscat: CrossCatSampler, rng: np.random.Generator, budget: Budget
) -> State:
    disjoint = crosscat.start(rng, budget._replace(patience=budget.patience / 4))
    clustered = np.flatnonzero(disjoint.labels.max(axis=1) > 0)
    members, labels = disjoint.views == clustered[:, None], disjoint.labels[clustered].astype(np.int64)
    if budget.out_of_time():
        return state_for(setting, members, labels, rng)

    def settled(held: Bools, own: Ints) -> Scored[State]:
        return settle(Chain(setting, state_for(setting, held, own, rng), rng), _SETTLING, budget)

    def polisher(share: float, work: float = 0.0, tries: int = 0) -> Polisher:
        own = budget._replace(patience=share * budget.patience)
        return Polisher(setting, rng, Search(own, work=work, tries=tries))

    tries = _TRIES * (2 if budget.patience else 1)
    rivals = [
        settled(members, labels),
        settled(*_overlap(setting, members, labels, rng, budget)),
        polisher(0, _WORK, tries).grow(settled(members[:0], labels[:0])),
    ]
    best = best_of(polisher(1 / 3).polish(one) for one in rivals)
    return polisher(1 / 2, _WORK, tries).polish(best).state


def state_for(setting: Setting, members: Bools, labels: Ints, rng: np.random.Generator) -> State:
    """A state with these views, and experts that roughly fit them."""
    layout, rows = setting.problem.layout, labels.shape[1]
    members = np.vstack([np.ones(len(layout), dtype=bool), members])
    labels = np.vstack([np.zeros(rows, np.int64), labels])
    experts: list[list[Floats]] = [[] for _ in members]
    for column, (cells, levels) in enumerate(zip(setting.problem.cells, layout[:, -1], strict=True)):
        held, seen = np.flatnonzero(members[:, column]), ~np.isnan(cells)
        groups = [(labels[view, seen], labels[view].max() + 1) for view in held]
        values = cells[seen].astype(np.float64)
        fitted = _fit_levels(values, groups, levels) if levels else _fit_real(values, groups)
        for view, expert in zip(held, fitted, strict=True):
            experts[view].append(expert.ravel())
    flat = np.concatenate([expert for view in experts for expert in view])
    law, buffet = setting.row_law, setting.buffet
    start = [moderate_draw(p, rng) for p in (buffet.mass, buffet.concentration, buffet.discount)]
    parameters = first_law_parameters(law, len(members), rng)
    return State(members, labels.astype(np.int32), flat, parameters, np.array(start, dtype=np.float64))


def _overlap(
    setting: Setting, members: Bools, labels: Ints, rng: np.random.Generator, budget: Budget
) -> tuple[Bools, Ints]:
    count = labels.shape[1]
    rows = np.sort(rng.permutation(count)[:SEARCHED_ROWS])
    fit = Additive(setting.problem, rows)
    for held, own in zip(members, labels, strict=True):
        codes = np.minimum(by_size(own[rows]), _MOST_CLUSTERS - 1)
        fit.put(fit.layer_for(np.eye(codes.max() + 1, dtype=np.float32)[codes], held)[0])
    fit = improve(fit, rng, budget)
    if len(rows) < count:
        layers, fit = fit.layers, Additive(setting.problem, np.arange(count))
        for layer in layers:
            fit.put(fit.layer_for(fit.reweigh(layer), layer.members)[0])
        fit.backfit(3)
    most = setting.most_clusters
    found = [by_size(np.minimum(by_size(layer.weights.argmax(axis=1)), most - 1)) for layer in fit.layers]
    held = np.array([layer.members for layer in fit.layers], dtype=bool).reshape(-1, members.shape[1])
    return held, np.array(found, dtype=np.int64).reshape(-1, count)


def _fit_real(values: Floats, groups: list[tuple[Ints, int]]) -> list[Floats]:
    """Additive means, with the precision shared out among the views. The first group is the background."""
    means, left = [np.zeros(count) for _, count in groups], values.copy()
    for _ in range(3 if len(groups) > 2 else 1):
        for mean, (labels, count) in zip(means, groups, strict=True):
            change = np.bincount(labels, left, count) / (np.bincount(labels, minlength=count) + 0.01)
            mean += change
            left -= change[labels]
    precision = (len(left) + 1) / (left @ left + 0.2)
    shares = np.array([0.1] + [1.0] * (len(groups) - 1))
    shares /= shares.sum()
    return [
        precision * np.stack([np.full(len(mean), share), mean])
        for share, mean in zip(shares, means, strict=True)
    ]


def _fit_levels(codes: Floats, groups: list[tuple[Ints, int]], levels: int) -> list[Floats]:
    """The background's logits are the column's own, and each view has its departures from them."""
    overall = np.bincount(codes.astype(np.int64), minlength=levels)[:, None] + 0.5
    overall /= overall.sum()
    logits = [np.log(overall)]
    for labels, count in groups[1:]:
        tally = np.bincount(codes.astype(np.int64) * count + labels, minlength=levels * count)
        logits.append(np.log(tally.reshape(levels, count) / overall + 2))
    return [part[1:] - part[:1] if levels == 2 else part - part.mean(axis=0) for part in logits]
