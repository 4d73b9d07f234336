"""A chain's first state. Values climb by Newton's steps and items lean to their best blocks; kicks then try more."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from paintbox.core.search import Scored, Search, best_of
from paintbox.inference.sampler import Budget
from paintbox.models.programs.bound import Bound
from paintbox.models.programs.moves.levers import TUNING_RANGE, Lever, levers
from paintbox.models.programs.moves.reseating import reseat
from paintbox.models.programs.moves.splitting import Pair
from paintbox.models.programs.moves.sweep import learn_laws
from paintbox.models.programs.moves.walker import PLAIN, State, Strategy, Walker
from paintbox.models.programs.probe import untuned
from paintbox.models.programs.replay import place_of
from paintbox.models.programs.statements import IMPOSSIBLE, StatementError
from paintbox.models.programs.structures.base import unused
from paintbox.models.programs.structures.buffet import Buffet, numbers, occupied
from paintbox.samplers.arrays import Floats, Ints

_STARTS, _MOST_STARTS = 2, 30  # the second, while none has been possible
_MOST_CLIMBS = 6
_FIRST_CYCLES, _CYCLES = 5, 3
_SHARPNESS = 3.0
_WORK = 1e9  # in the units of `Cost.sweep`, beside the budget's patience

Kick = Callable[[Walker], None]


def first_state(bound: Bound, strategy: Strategy, rng: np.random.Generator, budget: Budget) -> State:
    search = Search(budget, work=_WORK, tries=10)

    def refined(state: State, cycles: int, kick: Kick | None = None) -> Scored[State]:
        walker = Walker(bound, strategy, state, rng)
        if kick:
            kick(walker)
        for _ in range(cycles):
            _cycle(walker, _SHARPNESS)
        score = _cycle(walker, 1.0)
        search.spend(walker.work)
        return Scored(score, walker.state())

    def propose(current: Scored[State], _: int) -> Scored[State]:
        for kick in _kicks(Walker(bound, strategy, current.state, rng)):
            current = current if search.over else best_of([current, refined(current.state, _CYCLES, kick)])
        return current

    # Few items leave much to chance, and exact moves then roam as freely as any search.
    items = max((partition.shape[0] for partition in bound.outline.partitions), default=1)
    stalls, gain = min(max(1, round(math.log2(items / 25))), 4), 2 + 0.1 * math.sqrt(items)

    def climbed() -> Scored[State]:
        best = Scored[State](-math.inf, {})
        for start in range(_MOST_STARTS):
            if best.score > IMPOSSIBLE / 2 and (start >= _STARTS or budget.out_of_time()):
                break
            drawn = bound.forward(rng, spread=min(0.3 + 0.2 * start, 2.0))
            best = best_of([refined(untuned(drawn), _FIRST_CYCLES), best])
        return search.climb(best, propose, gain=gain, stalls=stalls, rescore=partial(refined, cycles=0))

    with np.errstate(all="ignore"):
        best = climbed()
        for _ in range(_MOST_CLIMBS - 1):  # until the best height has been reached twice
            if search.over:
                break
            other = climbed()
            best, tied = best_of([best, other]), abs(other.score - best.score) < 3 * gain
            if tied:
                break
    _check_possible(Walker(bound, strategy, best.state, rng))
    return best.state


def _check_possible(walker: Walker) -> None:
    for name, terms in walker.trace.terms.items():
        if (impossible := terms <= IMPOSSIBLE).any():
            raise StatementError(
                f"In program {walker.bound.name!r}, {walker.outline.named[name]} has probability 0"
                f"{place_of(impossible)} in every start that was tried. Check that the data lie where its "
                "distribution has mass, as counts must be whole, or widen the priors."
            )


def _cycle(walker: Walker, sharpness: float) -> float:
    """Improve the values and then the blocks. The score is roughly the log probability of the data near them."""
    _climb_values(walker)
    learn_laws(walker)
    entropy = 0.0
    for name in walker.seatings:
        covered: set[int] = set()
        for window in walker.structures[name].windows(walker.seatings[name], walker.rng):
            log_probability = reseat(walker, name, window, sharpness)
            entropy -= log_probability if window and covered.isdisjoint(window) else 0.0
            covered.update(window)
    volume = 0.0  # of the scores' posterior
    for statement in walker.outline.values:
        precisions = np.exp(walker.tuning[statement.owner][PLAIN, statement.columns])
        for _, _, sizes in walker.groups(statement):
            volume += 0.5 * float(np.log(2 * math.pi / (1 + np.outer(sizes, precisions))).sum())
    return walker.log_joint() + entropy + volume


def _climb_values(walker: Walker) -> None:
    for statement in walker.outline.values:
        for lever in levers(walker, statement):
            _climb(lever)


def _climb(lever: Lever) -> None:
    """Newton's step along one direction, or whichever other point tried on the way is higher."""
    walker, start, middle = lever.walker, lever.start, lever.start_heights
    direction = walker.rng.standard_normal(start.shape)
    stride = lever.spreads() * direction / np.linalg.norm(direction, axis=2, keepdims=True)
    points = [start, start + stride, start - stride]
    heights = [middle, lever.heights(points[1]), lever.heights(points[2])]
    slope, bend = (heights[1] - heights[2]) / 2, 2 * middle - heights[1] - heights[2]
    smooth = (bend > 0) & (bend < -IMPOSSIBLE / 2)
    leap = np.where(smooth, slope / bend, 4 * np.sign(slope))[..., None] * stride
    leap /= np.maximum(
        np.abs(leap).max(axis=2, keepdims=True) / (1 + np.abs(start).max(axis=2, keepdims=True)), 1
    )
    points.append(start + leap)
    heights.append(lever.heights(points[-1]))
    if not (lever.statement.continuous and walker.trace.possible):  # it has no slope to follow
        points.append(2 * direction)
        heights.append(lever.heights(points[-1]))
    weights = lever.sizes[:, None] * smooth
    precisions = np.maximum(bend / (stride**2).sum(axis=2) - 1, 0.01) / lever.sizes[:, None]
    found = (weights * np.log(precisions)).sum(axis=0) / weights.sum(axis=0)
    tuning = walker.tuning[lever.statement.owner][PLAIN]
    blended = np.clip(0.3 * tuning[lever.columns] + 0.7 * found[:, None], *TUNING_RANGE)
    tuning[lever.columns] = np.where(np.isfinite(blended), blended, tuning[lever.columns])
    best = np.argmax(heights, axis=0)[None]
    lever.commit(np.take_along_axis(np.array(points), best[..., None], 0)[0], np.max(heights, axis=0))


def _kicks(walker: Walker) -> Iterator[Kick]:
    for name, structure in walker.structures.items():
        if isinstance(structure, Buffet):
            repeats = max(walker.blocks[name].shape[1] // 2, 2)
            kinds = _add_feature, _drop_feature, _merge_features, _mix_features
            yield from (partial(kick, name=name) for kick in kinds * repeats)
        for feature in range(structure.features or 0):
            kicks = (_split, _merge) if feature in walker.strategy.split[name] else (_reseed,)
            yield from (partial(kick, name=name, feature=feature) for kick in kicks)


def _misfit(walker: Walker, name: str) -> int:
    """The worst fitted of a few items."""
    items = len(walker.blocks[name])
    some = walker.rng.integers(items, size=math.ceil(items ** walker.rng.random()))
    apart = name in walker.strategy.axes
    return int(some[walker.by_item(walker.trace, name)[some].argmin() if apart else 0])


def _split(walker: Walker, name: str, feature: int) -> None:
    first, column = _misfit(walker, name), walker.blocks[name][:, feature]
    pair = Pair(
        walker, name, feature, (first, int(walker.rng.choice(np.flatnonzero(column == column[first]))))
    )
    if pair.anchors[0] != pair.anchors[1]:
        parts = pair.own[0] + np.outer([0.7, -0.7], pair.reach * walker.rng.standard_normal(len(pair.reach)))
        sides = pair.take_sides(parts, 0.5)[0]
        walker.move(pair.run(sides, parts), {name: pair.seated(sides)})


def _merge(walker: Walker, name: str, feature: int) -> None:
    """Some block joins whichever of its neighbours has the nearest values."""
    column, structure = walker.blocks[name][:, feature], walker.structures[name]
    leaving = int(walker.rng.choice(np.unique(column, return_index=True)[1]))
    others = structure.neighbours(walker.seatings[name], feature, leaving)  # type: ignore[attr-defined]
    others = walker.rng.permutation(others[column[others] != column[leaving]])
    if len(others):
        columns = walker.outline.columns(name, feature)
        scores = walker.scores[name][:, columns] * np.sqrt(1 + np.exp(walker.tuning[name][PLAIN, columns]))
        nearest = others[((scores - scores[column[leaving]]) ** 2).sum(axis=1)[column[others]].argmin()]
        pair = Pair(walker, name, feature, (int(nearest), leaving))
        none = np.zeros(pair.count, dtype=bool)
        walker.move(pair.run(none, pair.own), {name: pair.seated(none)})


def _reseed(walker: Walker, name: str, feature: int) -> None:
    """Where blocks cannot be made at will, one gives up its values for nearly those of a misfit's block."""
    column, scores = walker.blocks[name][:, feature], walker.scores[name].copy()
    source, target = column[_misfit(walker, name)], walker.rng.choice(np.unique(column))
    noise = walker.rng.standard_normal(scores.shape[1]) / np.sqrt(1 + np.exp(walker.tuning[name][PLAIN]))
    if target >= 0:
        scores[target] = noise + (scores[source] if source not in (-1, target) else 0.0)
        walker.move(walker.run(scores={name: scores}))
        reseat(
            walker, name, walker.structures[name].windows(walker.seatings[name], walker.rng)[-1], _SHARPNESS
        )


def _add_feature(walker: Walker, name: str) -> None:
    """Its values fit a misfit, and it is then offered to all."""
    blocks, item = walker.blocks[name], _misfit(walker, name)
    number, places = int(unused(1, blocks)[0]), np.arange(len(blocks))
    walker.make_room(name, number)
    _set_features(walker, name, np.column_stack([blocks, np.where(places == item, number, -1)]), refit=False)
    for statement in walker.outline.values:
        for lever in (
            levers(walker, statement._replace(feature=blocks.shape[1])) if statement.owner == name else ()
        ):
            _climb(lever)
    if name in walker.strategy.axes:
        held = walker.by_item(walker.run({name: np.column_stack([blocks, 0 * places + number])}), name)
        takers = (held > walker.by_item(walker.trace, name)) | (places == item)
        _set_features(walker, name, np.column_stack([blocks, np.where(takers, number, -1)]))


def _mix_features(walker: Walker, name: str) -> None:
    """One feature often stands for the sum or the difference of two, whose holders then overlap too much or too little."""
    blocks = walker.blocks[name].copy()
    if blocks.shape[1] > 1:
        held = blocks >= 0
        first, second = _related(np.abs(np.nan_to_num(np.corrcoef(held.T))), walker.rng)
        join = np.logical_xor if (held[:, first] & held[:, second]).any() else np.logical_or
        blocks[:, first] = np.where(join(held[:, first], held[:, second]), numbers(blocks)[first], -1)
        _set_features(walker, name, blocks)


def _merge_features(walker: Walker, name: str) -> None:
    """A feature takes the holders of another whose values are alike."""
    blocks = walker.blocks[name].copy()
    if blocks.shape[1] > 1:
        scores = walker.scores[name][numbers(blocks)]
        distances = ((scores[:, None] - scores) ** 2).sum(axis=2)
        first, second = _related(1 / (distances + 1e-9), walker.rng)
        blocks[blocks[:, second] >= 0, first] = numbers(blocks)[first]
        _set_features(walker, name, np.delete(blocks, second, axis=1))


def _related(closeness: Floats, rng: np.random.Generator) -> tuple[int, int]:
    """Two that differ, the closer the likelier."""
    weights = (closeness**2 + 1e-12) * (1 - np.eye(len(closeness)))
    return divmod(int(rng.choice(weights.size, p=weights.ravel() / weights.sum())), len(weights))


def _drop_feature(walker: Walker, name: str) -> None:
    """The fewer hold it, the likelier."""
    blocks = walker.blocks[name]
    if blocks.shape[1]:
        weights = 1 / (blocks >= 0).sum(axis=0)
        dropped = walker.rng.choice(len(weights), p=weights / weights.sum())
        _set_features(walker, name, np.delete(blocks, dropped, axis=1), refit=False)


def _set_features(walker: Walker, name: str, blocks: Ints, refit: bool = True) -> None:
    blocks = occupied(blocks)
    walker.move(walker.run({name: blocks}), {name: walker.seatings[name] | {"blocks": blocks}})
    for _ in range(2 * refit):  # before any item judges them
        _climb_values(walker)
