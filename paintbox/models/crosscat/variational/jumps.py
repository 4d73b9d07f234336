"""Moves that coordinate ascent cannot make. Each is fitted for a few steps, and kept only if the bound rises."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import xlogy

from paintbox.families.primitives import classes_in
from paintbox.models.crosscat.search import affinity_tree
from paintbox.models.crosscat.variational.field import Field, learn_hypers, move_columns
from paintbox.models.crosscat.variational.mixture import Mixture
from paintbox.models.crosscat.variational.seeding import Points, certain
from paintbox.partitions.labels import by_size
from paintbox.samplers.arrays import Cells, Floats, Ints

FIRST_STEPS = 12  # before any merge, so that new clusters can find their rows
STEPS = 5

Part = tuple[Floats, Floats]  # a new view: each unit's chance of being in it, and its rows' first chances


def dissolve_views(field: Field) -> Field:
    """Hand each view's columns to the other views, as they are."""
    for view in reversed(range(len(field.views))):
        if view < len(field.views) > 1:
            field = max(field, move_columns(field, closed=view), key=lambda each: each.bound)
    return field


def points_of(field: Field, membership: Floats) -> Points:
    """The rows, in the columns that a view with this membership is most likely to hold."""
    target = field.target
    held = membership[target.units] >= membership.max() / 2
    return Points(target.values[held], list(itertools.compress(classes_in(target.problem.data), held)))


@dataclass(frozen=True)
class Jumps:
    first_hypers: Floats
    rng: np.random.Generator
    out_of_time: Callable[[], bool]

    def try_all(self, field: Field, *, regroup: bool) -> Field:
        for view in range(len(field.views)):
            field = self._split_clusters(field, view)
        if not regroup:
            return field
        field = self._merge_views(self._free_columns(field))
        for view in range(len(field.views)):
            field = self._split_view(field, view)
        return field

    def _split_clusters(self, field: Field, view: int) -> Field:
        """Halve every cluster at once. The halves that should not have parted merge again."""
        if self.out_of_time():
            return field
        membership, labels = field.membership[:, view], field.views[view].chances.argmax(axis=0)
        halved = points_of(field, membership).halved(labels, field.target.max_clusters, self.rng)
        return self._attempt(field, [view], [(membership, certain(halved))])

    def _free_columns(self, field: Field) -> Field:
        """Open a view of one cluster, for the columns that depend on nothing."""
        target = field.target
        if len(field.views) >= target.max_views or any(view.clusters == 1 for view in field.views):
            return field
        flat = target.view(np.ones((1, target.values.shape[1])), field.views[0].law)
        loose = target.evidence(flat, field.hypers) > (field.membership * field.evidence).sum(axis=1)
        membership = np.column_stack([field.membership * ~loose[:, None], loose])
        return self._better(field, replace(field, views=(*field.views, flat)).with_membership(membership))

    def _merge_views(self, field: Field) -> Field:
        """Join views whose clusterings depend on each other, starting from the cells of their crossing."""
        pairs = list(itertools.combinations(field.views, 2))
        ties = np.array([_dependence(one.chances, other.chances) for one, other in pairs])
        for pair in np.argsort(-ties)[: min(np.count_nonzero(ties > 0), len(field.views))]:
            old = [place for place, view in enumerate(field.views) if any(view is own for own in pairs[pair])]
            if len(old) == 2 and not self.out_of_time():
                one, other = (field.views[place].chances.argmax(axis=0) for place in old)
                cells = np.minimum(by_size(one * (other.max() + 1) + other), field.target.max_clusters - 1)
                field = self._attempt(field, old, [(field.membership[:, old].sum(axis=1), certain(cells))])
        return field

    def _split_view(self, field: Field, view: int) -> Field:
        """Part a view's columns where they depend least. Each part starts with the view's clusters."""
        target, own = field.target, field.views[view]
        members = np.flatnonzero(field.membership[:, view] > 0.5)
        if (
            len(members) < 2
            or own.clusters == 1
            or len(field.views) >= target.max_views
            or self.out_of_time()
        ):
            return field
        leaving = np.zeros(len(field.membership), bool)
        leaving[members[self._bisect(target.problem.affinity[np.ix_(members, members)]) == 1]] = True
        parts = [(field.membership[:, view] * side, own.chances) for side in (~leaving, leaving)]
        return self._attempt(field, [view], parts)

    def _bisect(self, affinity: Cells) -> Ints:
        from scipy.cluster import hierarchy

        root = hierarchy.to_tree(affinity_tree(affinity, self.rng)[0])
        return np.isin(np.arange(len(affinity)), root.left.pre_order()).astype(np.int64)

    def _attempt(self, field: Field, old: list[int], parts: list[Part]) -> Field:
        """Put the first part in place of the old views, and any others at the end."""
        target, law = field.target, field.views[old[0]].law
        moved = sum(membership for membership, _ in parts) > 0.5
        # Hyperparameters that were learned for the old clusters would defend them, so they are loosened.
        loosened = np.tile(np.asarray(moved)[target.units, None], field.hypers.shape[1])
        for row, cls in zip(loosened, classes_in(target.problem.data), strict=True):
            row[list(cls._centres)] = False
        hypers = np.where(loosened, np.minimum(field.hypers, self.first_hypers), field.hypers)

        views, columns = list(field.views), list(field.membership.T)
        places = [old[0], *range(len(views), len(views) + len(parts) - 1)]
        for place, (membership, chances) in zip(places, parts, strict=True):
            mixture = Mixture(target.blocks, membership[target.units], hypers, law)
            begun = mixture.settle(mixture.clustering(chances), FIRST_STEPS, target.tolerance)
            found = mixture.refine(begun, STEPS, target.tolerance, self.out_of_time)
            views[place : place + 1], columns[place : place + 1] = (
                [target.view(found.chances, law)],
                [membership],
            )
        for place in old[1:]:
            columns[place] = np.zeros(len(field.membership))
        new = replace(field, views=tuple(views), hypers=hypers).with_membership(np.column_stack(columns))
        new = learn_hypers(new, np.asarray(moved), passes=3)
        for place in places:
            mixture = new.mixture(place)
            found = mixture.settle(mixture.clustering(new.views[place].chances), STEPS, target.tolerance)
            new = new.with_chances(place, mixture.merge(found).chances)
        return self._better(field, new)

    @staticmethod
    def _better(old: Field, new: Field) -> Field:
        one, other = new.membership.argmax(axis=1)[new.target.problem.apart.T]
        return new if (one != other).all() and new.bound > old.bound else old


def _dependence(one: Floats, other: Floats) -> float:
    """How far the G statistic of two clusterings is above twice what independence would give."""
    counts = one @ other.T
    margins = sum(xlogy(margin, margin).sum() for margin in (counts.sum(axis=0), counts.sum(axis=1)))
    statistic = 2 * (xlogy(counts, counts).sum() - margins + xlogy(counts.sum(), counts.sum()))
    freedom = (len(one) - 1) * (len(other) - 1)
    return float(statistic - 2 * freedom) if freedom else 0.0
