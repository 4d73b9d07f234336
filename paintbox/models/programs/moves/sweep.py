"""The schedule of a sweep."""

import numpy as np

from paintbox.models.programs.moves.levers import levers, step
from paintbox.models.programs.moves.reseating import is_pooled, reseat, reseat_in_pool
from paintbox.models.programs.moves.shifts import Shifts
from paintbox.models.programs.moves.splitting import split_or_merge
from paintbox.models.programs.moves.walker import Walker

_STEPS = 2  # of each value


def learn_laws(walker: Walker) -> None:
    for name, structure in walker.structures.items():
        walker.seatings = walker.seatings | {name: structure.learn(walker.seatings[name], walker.rng)}


def reseat_items(walker: Walker) -> None:
    for name in walker.seatings:
        for window in walker.structures[name].windows(walker.seatings[name], walker.rng):
            if is_pooled(walker, name, window):
                reseat_in_pool(walker, name, window[0])
            else:
                reseat(walker, name, window)


def split_and_merge(walker: Walker) -> None:
    for name in walker.seatings:
        for feature in walker.strategy.split[name]:
            split_or_merge(walker, name, feature)


def step_values(walker: Walker) -> None:
    for statement in walker.outline.values:
        for lever in levers(walker, statement):
            step(lever, _STEPS)


def step_parents(walker: Walker) -> None:
    for statement in walker.outline.values:
        for lever in (
            levers(walker, statement, held=True) if statement.name in walker.strategy.children else ()
        ):
            step(lever, _STEPS)


def shift_values(walker: Walker) -> None:
    if walker.information.size:
        Shifts(walker).step()


MOVES = (reseat_items, split_and_merge, learn_laws, step_values, step_parents, shift_values)


def sweep(walker: Walker) -> None:
    """Each move leaves the walker's target as it is."""
    with np.errstate(all="ignore"):  # a law's log weight may be minus infinity
        for move in MOVES:
            move(walker)
