"""Find the questions that are skipped for some answers to another."""

import math
from collections.abc import Hashable
from typing import Any, cast

import numpy as np
from scipy import special

from paintbox.samplers.arrays import Bools, Floats
from paintbox.tables.numbering import level_numbers, numbers_of
from paintbox.tables.rules.relations import Skip
from paintbox.tables.rules.sample import LOG_CHANCE, Sample

_MOST_LEVELS = 20  # of a gate
_MOST_GATES = 8  # tried for one question
_LEVEL_CHANCE = 0.01  # that a level is all blank, though it is asked


def find_skips(sample: Sample) -> list[Skip]:
    """A gate is a column of labels, or of numbers of which only 0 can close it."""
    given = {name: sample.rows[name].notna().to_numpy() for name in sample.encodings}
    questions = [name for name, own in given.items() if own.any() and not own.all()]
    if not questions:
        return []
    answered = np.array([given[name] for name in questions], dtype=np.float32)
    gates = {place: found for place in range(len(sample.names)) if (found := _levels(sample, place))}
    most = LOG_CHANCE - math.log(max(1, len(gates) * len(questions)))
    likely: dict[int, list[tuple[float, int]]] = {}
    for place, (_, members, closable) in gates.items():
        chances = _closed(members, closable, answered)[1]
        for question in np.flatnonzero(chances < most).tolist():
            likely.setdefault(question, []).append((chances[question], place))

    found_skips = []
    for question, candidates in sorted(likely.items()):
        unexplained = np.ones(len(sample.rows), np.bool_)
        for _, place in sorted(candidates)[:_MOST_GATES]:
            levels, members, closable = gates[place]
            closed, chance = _closed(members & unexplained, closable, answered[[question]])
            if chance[0] < most and (
                skip := _proven(sample, sample.names[place], questions[question], levels[closed[:, 0]])
            ):
                unexplained &= ~skip.closes(sample.encodings, sample.values[place])
                found_skips.append(skip)
    return found_skips


def _levels(sample: Sample, place: int) -> tuple[Floats, Bools, Bools] | None:
    """A gate's levels, their rows, and which of them may close it."""
    values = sample.values[place]
    if sample.encodings[sample.names[place]].numeric:
        members = np.array([values == 0, np.abs(values) > 0])
        usable = sample.kinds[place] == "f" and members.any(axis=1).all()
        return (np.array([0.0, np.nan]), members, np.array([True, False])) if usable else None
    levels = np.unique(values[~np.isnan(values)])
    usable = 1 < len(levels) <= _MOST_LEVELS
    return (levels, values == levels[:, None], np.ones(len(levels), np.bool_)) if usable else None


def _closed(members: Bools, closable: Bools, answered: Any) -> tuple[Bools, Floats]:
    """The levels that close each question, (levels, questions), and the log chance of as much among any levels.

    With the blanks shuffled, that all of k rows are among m blanks of n has the chance ``C(m, k) / C(n, k)``.
    """
    sizes, counts = members.sum(axis=1), (members.astype(np.float32) @ answered.T).astype(np.float64)
    empty = (counts == 0) & closable[:, None]
    rows, answers, covered = sizes.sum(), counts.sum(axis=0), sizes @ empty
    blanks, lg = rows - answers, special.gammaln
    chances = lg(blanks + 1) - lg(blanks - covered + 1) - lg(rows + 1) + lg(rows - covered + 1)
    blank_if_asked = (blanks - covered + 1) / (rows - covered + 2)
    closed = empty & (sizes[:, None] * np.log(blank_if_asked) < math.log(_LEVEL_CHANCE))
    return closed, chances + np.count_nonzero(closable) * math.log(2)


def _proven(sample: Sample, gate: Hashable, question: Hashable, closed: Floats) -> Skip | None:
    """For those of the levels at which the whole table has no answer."""
    encoding = sample.encodings[gate]
    values = numbers_of(encoding, sample.frame[gate])[sample.frame[question].notna().to_numpy()]
    opened, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if not len(closed := np.setdiff1d(closed, opened)) or not len(opened):
        return None
    kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS])

    def labels(numbers: Floats) -> tuple[Hashable, ...]:
        if encoding.numeric:
            return tuple(int(number) if number % 1 == 0 else number for number in numbers.tolist())
        levels, own = cast(Any, encoding).levels, level_numbers(encoding)
        by_number = dict(zip(range(len(levels)) if own is None else own.tolist(), levels, strict=True))
        return tuple(by_number[number] for number in numbers.tolist())

    shares = counts[kept] / counts[kept].sum()
    return Skip((gate, question), labels(closed), labels(opened[kept]), tuple(shares.tolist()))
