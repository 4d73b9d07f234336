"""A program's moves, alone and in the default schedule, against the enumerated posterior of each kind of law."""

import math

import numpy as np
import pytest

from paintbox.models.programs.moves import levers, reseating, shifts, splitting, sweep
from paintbox.models.programs.structures import boxes, buffet, laws, layers, rows

from .harness import Swap, assert_twins
from .program_cases import DEEP, KINDS, LAWS, case_of, compare_chains


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("law", LAWS)
def test_the_default_schedule(law, kind):
    case_of(law, kind).compare(sweep.sweep, 200, 4, paired=False).assert_exact()


@pytest.mark.parametrize("law", DEEP)
def test_reseating_under_longer_chains_of_paintboxes(law):
    def in_one_window(walker):
        windows = walker.structures["z"].windows(walker.seatings["z"], walker.rng)
        reseating.reseat(walker, "z", windows[walker.rng.integers(len(windows))])

    case_of(law, "itemwise").compare(in_one_window, 400, 1).assert_exact()


def eager_to_open(exact, heights, seats, discount, openings, scans, rng):
    return exact(heights, seats, discount, 2 * openings, scans, rng)


def uncounted(exact, copies, allowed, rng):
    chosen, log_weights = exact(copies, allowed, rng)
    return chosen, np.minimum(log_weights, 0.0)


def first_feature(walker):
    reseating.reseat(walker, "z", range(1))


def flattened(exact, scores, uniforms):
    return exact(scores / 3, uniforms)


def more_births(exact, *arguments):
    return 3 * exact(*arguments)


class EarlyFrequencies(buffet.Buffet):
    """As if no item had passed a feature by."""

    def _frequencies(self, seating, holders, items, rng):
        return super()._frequencies(seating, holders, holders, rng)


def jump_without_priors(exact, whole, parts, *rest):
    return exact(whole, parts, *rest) - splitting.log_normal(parts) + splitting.log_normal(whole)


class CertainSides(splitting.Pair):
    """Without the chance of the sides that were taken."""

    def take_sides(self, *arguments):
        return super().take_sides(*arguments)[0], -math.log(4) * self.count


class UnweighedSwaps(boxes.GivenSticks):
    def _log_weights(self, hidden, sticks):
        return np.zeros(len(sticks))


class FromThePrior(boxes.BrokenSticks):
    def _rebreak(self, box, rng):
        return box._replace(hidden=rng.integers(1, 2**53, len(box.hidden)).astype(float))


class UnweighedColours(rows.Colours):
    def log_prior(self, seating):
        return min(super().log_prior(seating) + 1e3, 0.0)


class FlatShifts(shifts.Shifts):
    def run(self, shift):
        return super().run(shift)[0], 0.0


def instead(module, name, broken):
    return Swap(module, name, lambda _, *arguments: broken(*arguments))


class FlatLever(levers.Lever):
    """Without the scores' prior."""

    def heights(self, scores):
        return super().heights(scores) + 0.5 * (scores**2 - self.start**2).sum(axis=2)


def whole_rows(walker):
    reseating.reseat(walker, "z", ())


UNCOUNTED, NO_PRIORS = Swap(layers, "distinct", uncounted), Swap(splitting, "_jump", jump_without_priors)
ALONE = {
    "pool": ("pitman-yor", "itemwise", sweep.reseat_items, 1, Swap(reseating, "rescan", eager_to_open)),
    "copies": ("dusty", "itemwise", sweep.reseat_items, 1, UNCOUNTED),
    "copies, singly": ("dependent", "interacting", first_feature, 1, UNCOUNTED),
    "rows": ("frequencies", "itemwise", sweep.reseat_items, 1, Swap(reseating, "choose", flattened)),
    "births": ("buffet", "itemwise", whole_rows, 1, Swap(buffet, "_opening_rates", more_births)),
    "flips": ("buffet", "itemwise", sweep.reseat_items, 1, instead(laws, "Buffet", EarlyFrequencies)),
    "splits": ("pitman-yor", "itemwise", sweep.split_and_merge, 2, NO_PRIORS),
    "splits, singly": (
        "gibbs",
        "interacting",
        sweep.split_and_merge,
        2,
        instead(splitting, "Pair", CertainSides),
    ),
    "splits of pieces": ("dependent", "itemwise", sweep.split_and_merge, 1, NO_PRIORS),
    "values": ("frequencies", "itemwise", sweep.step_values, 2, instead(levers, "Lever", FlatLever)),
    "values, singly": ("gibbs", "interacting", sweep.step_values, 2, instead(levers, "Lever", FlatLever)),
    "shifts": ("given", "itemwise", sweep.shift_values, 3, instead(sweep, "Shifts", FlatShifts)),
}


@pytest.mark.parametrize("name", ALONE)
def test_each_move_alone(name):
    law, kind, move, steps, fault = ALONE[name]
    assert_twins(lambda: case_of(law, kind).compare(move, 1200, steps), fault)


@pytest.mark.parametrize(
    ("law", "key", "mean", "fault"),
    [
        ("dusty", "sticks", 0.55 - 0.25, instead(boxes, "GivenSticks", UnweighedSwaps)),  # dust is stick -1
        ("broken", "sticks", 2.5 / 2.0, instead(boxes, "BrokenSticks", FromThePrior)),
        ("given", "colours", 0.3, instead(laws, "Colours", UnweighedColours)),
    ],
    ids=["dusty", "broken", "given"],
)
def test_moves_of_what_a_law_hides(law, key, mean, fault):
    """They involve no likelihood, so they must keep the prior: as of the stick or colour that an item lies on."""
    judge = laws.structure_of(LAWS[law][0])

    def test():
        structure, rng = laws.structure_of(LAWS[law][0]), np.random.default_rng(0)
        with np.errstate(divide="ignore"):
            pairs = [
                (start, structure.learn(start, rng)) for start in (judge.draw(6, rng) for _ in range(400))
            ]
            traces = {
                "place": np.array([[one[key][one["blocks"][0, 0]] for one in pair] for pair in pairs]),
                "height": np.exp(np.array([[judge.log_prior(one) for one in pair] for pair in pairs]) / 6),
            }
        return compare_chains(traces, {"place": mean})

    assert_twins(test, fault)
