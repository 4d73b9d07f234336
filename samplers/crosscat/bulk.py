"""The bulk row move: draw the clusters' weights and parameters, then every row's cluster, a tile at a time.

Given weights and parameters, the rows' scores vectorise. Under Pitman-Yor and the finite Dirichlet the
leftover weight stands for all empty clusters: a row alone in its cluster first returns that cluster's weight
to it, and a row that opens a cluster breaks a stick off it. Under other laws the number of clusters stays, so a
row alone stays too.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints, Labels
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.likelihoods.conjugate import tally_members
from paintbox.samplers.likelihoods.layout import Data
from paintbox.samplers.likelihoods.tiles import draw_cluster, prior_terms, score_tile
from paintbox.samplers.maths import LANES, exp
from paintbox.samplers.partitions.bookkeeping import close_gaps, cluster_sizes, with_length, with_rows
from paintbox.samplers.partitions.laws import PackedLaw, breaks_sticks, discount_of, log_opening
from paintbox.samplers.priors import log_gamma_variate

TILE = 256
# Slot 0 of the scores, weights and terms stands for a new cluster; cluster k has slot k + 1.


@helper
def bulk_sweep(
    data: Data,
    latent: Cells,
    hypers: Floats,
    members: Ints,
    offsets: Ints,
    statistics: Floats,
    law: PackedLaw,
    parameters: Floats,
    labels: Labels,
    rng: np.random.Generator,
) -> None:
    """Redraw every row's cluster in one view, in the table's order."""
    sizes = cluster_sizes(labels)
    occupied, discount, may_open = len(sizes), discount_of(law, parameters), breaks_sticks(law)
    slots = occupied + 1
    # A slot's row holds its terms, laid out as the statistics are, and last its log weight.
    terms = np.zeros((slots, offsets[-1] + 1))
    prior_terms(data, hypers, members, offsets, terms[0])
    terms[0, -1] = log_gamma_variate(_leftover(law, parameters, occupied), rng) if may_open else -math.inf
    for k in range(occupied):
        draw_cluster(data, hypers, members, offsets, statistics[k], terms[k + 1], rng)
        terms[k + 1, -1] = log_gamma_variate(sizes[k] - discount, rng)
    tile = min(TILE, len(labels))
    scores, cumulative, work = np.zeros((slots, tile)), np.zeros((slots, tile)), np.zeros((4, tile))
    uniforms, choices, first_label = np.zeros(tile), work[3], np.zeros(1, np.int32)
    for start in range(0, len(labels), tile):
        count = min(tile, len(labels) - start)
        score_tile(data, latent, hypers, members, offsets, terms, 0, slots, start, count, scores, work)
        for t in range(count):
            uniforms[t] = rng.random()
        t, changed = 0, True
        while t < count:
            if changed:  # the rows still to come have not used their uniforms, so they may keep them
                _choose_all(scores, terms, slots, t, count, uniforms, cumulative, work)
            t = _move_ordinary_rows(labels[start : start + count], choices, sizes, t)
            if t == count:
                break
            row, own = start + t, labels[start + t]
            changed = may_open
            if may_open:
                sizes[own] -= 1
                if sizes[own] == 0:
                    occupied -= 1
                    terms[0, -1] = np.logaddexp(terms[0, -1], terms[own + 1, -1])
                    terms[own + 1, -1] = -math.inf
                    _choose_all(scores, terms, slots, t, count, uniforms, cumulative, work)
                chosen = int(choices[t]) - 1
                if chosen < 0:
                    chosen = 0
                    while chosen < slots - 1 and sizes[chosen] > 0:
                        chosen += 1
                    if chosen == slots - 1:
                        slots += 1
                        terms, scores = with_rows(terms, slots), with_rows(scores, slots)
                        sizes, cumulative = with_length(sizes, slots - 1), np.zeros((slots, tile))
                    occupied += 1
                    _break_stick(terms, chosen + 1, 1.0 - discount, _leftover(law, parameters, occupied), rng)
                    single = tally_members(data, latent, members, offsets, row, first_label, 1)
                    draw_cluster(data, hypers, members, offsets, single[0], terms[chosen + 1], rng)
                    score_tile(
                        data, latent, hypers, members, offsets, terms,
                        chosen + 1, chosen + 2, start, count, scores, work,
                    )  # fmt: skip
                labels[row] = chosen
                sizes[chosen] += 1
            t += 1
    close_gaps(labels, sizes)


@leaf
def _leftover(law: PackedLaw, parameters: Floats, occupied: int) -> float:
    """The Dirichlet weight of all the empty clusters, which under these laws ignores the number of rows."""
    return math.exp(log_opening(law, parameters, 0, occupied))


@leaf
def _break_stick(terms: Floats, slot: int, taken: float, left: float, rng: np.random.Generator) -> None:
    """Give a slot a Beta(taken, left) share of the leftover weight."""
    share, rest = log_gamma_variate(taken, rng), log_gamma_variate(left, rng)
    base = terms[0, -1] - np.logaddexp(share, rest)
    terms[slot, -1], terms[0, -1] = base + share, base + rest


@leaf
def _move_ordinary_rows(labels: Labels, choices: Floats, sizes: Ints, first: int) -> int:
    """Apply the choices from `first` on; stop at a row that would close or open a cluster, and return it."""
    for t in range(max(first, 0), len(labels)):
        own, chosen = labels[t], int(choices[t]) - 1
        if sizes[own] == 1 or chosen < 0:
            return t
        if chosen != own:
            sizes[own] -= 1
            sizes[chosen] += 1
            labels[t] = chosen
    return len(labels)


@leaf
def _choose_all(
    scores: Floats, terms: Floats, slots: int, first: int, end: int, uniforms: Floats, cumulative: Floats,
    work: Floats,
) -> None:  # fmt: skip
    """Invert the distribution over the slots of rows `first` to `end` at their uniforms, into `work[3]`."""
    first -= first % LANES
    top, total, choices, uniforms = (
        work[0, first:end],
        work[1, first:end],
        work[3, first:end],
        uniforms[first:end],
    )
    for t in range(len(top)):
        top[t], total[t], choices[t] = -math.inf, 0.0, 0.0
    for slot in range(slots):
        log_weight, row = terms[slot, -1], scores[slot, first:end]
        for t in range(len(top)):
            value = row[t] + log_weight
            top[t] = max(top[t], value)
    for slot in range(slots):
        log_weight, row, out = terms[slot, -1], scores[slot, first:end], cumulative[slot, first:end]
        for t in range(len(top)):
            total[t] += exp(row[t] + log_weight - top[t])
            out[t] = total[t]
    for slot in range(slots):
        out = cumulative[slot, first:end]
        for t in range(len(top)):
            choices[t] += 1.0 if out[t] <= uniforms[t] * total[t] else 0.0
