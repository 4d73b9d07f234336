"""What the user knows about which rows go together, as segments must honour it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from paintbox.samplers.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Links:
    """A *node* is a set of rows that share a segment. Other rows have the node -1."""

    nodes: Ints  # (rows,)
    apart: Ints  # (pairs, 2): nodes that do not share one
    names: dict[int, str]  # of the nodes that have a label

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.nodes >= 0)

    def among(self, rows: Ints) -> "Links":
        """For a sample that has all the linked rows."""
        return replace(self, nodes=self.nodes[rows])

    def barred(self, labels: Ints) -> Bools:
        """The pairs of groups that hold nodes which must be apart: (groups, groups)."""
        held = self._sums(labels[self.rows, None] == np.arange(labels.max() + 1)) > 0
        found = held[self.apart[:, 0]].T @ held[self.apart[:, 1]]
        return np.asarray(found | found.T)

    def united(self, labels: Ints) -> Ints:
        """With the groups that share a node joined. Rows labelled -1 stay so."""
        from scipy.sparse import csgraph

        held = self._sums(labels[self.rows, None] == np.arange(labels.max() + 1)) > 0
        joined = csgraph.connected_components(held.T @ held, directed=False)[1]
        return np.where(labels < 0, -1, joined[labels])

    def placed(self, labels: Ints, scores: Floats) -> Ints:
        """With each node, the surest first, in its rows' usual group; or failing that the best by `scores`, or a new one."""
        votes = self._sums(labels[self.rows, None] == np.arange(scores.shape[1]))
        homes, liking = np.full(len(votes), -1), self._sums(scores[self.rows])
        for node in np.lexsort([-liking.max(axis=1), -votes.max(axis=1)]):
            taken = homes[self.apart[(self.apart == node).any(axis=1)]]
            spare = np.arange(scores.shape[1], max(scores.shape[1], homes.max() + 1) + 1)
            choices = np.append(np.lexsort([-liking[node], -votes[node]]), spare)
            homes[node] = choices[~np.isin(choices, taken)][0]
        labels = np.where(self.nodes < 0, labels, homes[self.nodes])
        return np.where(labels < 0, -1, np.searchsorted(np.unique(labels[labels >= 0]), labels))

    def pinned(self, probabilities: Floats, homes: Ints | None = None) -> Floats:
        """With a node's rows alike; and likeliest in their `homes`, if each linked row is given one."""
        sums = self._sums(probabilities[self.rows])
        shared = (sums / sums.sum(axis=1, keepdims=True))[self.nodes[self.rows]]
        if homes is not None:
            astray = shared.argmax(axis=1) != homes
            shared[astray] = np.eye(shared.shape[1])[homes[astray]]
        probabilities = probabilities.copy()
        probabilities[self.rows] = shared
        return probabilities

    def names_of(self, labels: Ints) -> tuple[str, ...]:
        """Each segment's name, or none if no row has a label."""
        found = {int(labels[np.argmax(self.nodes == node)]): name for node, name in self.names.items()}
        return tuple(found.get(k, f"Segment {k}") for k in range(labels.max() + 1)) if found else ()

    def _sums(self, values: Floats | Bools) -> Floats:
        """By node, of values for each linked row."""
        sums = np.zeros((self.nodes.max() + 1, values.shape[1]))
        np.add.at(sums, self.nodes[self.rows], values)
        return sums
