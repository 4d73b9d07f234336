"""The rows in which relations are looked for. Each one found is then checked on the whole table."""

import math
from collections.abc import Hashable

import numpy as np
import pandas as pd

from paintbox.families.angle import AngleEncoding
from paintbox.families.numbers import NumberEncoding
from paintbox.samplers.arrays import Floats
from paintbox.tables.numbering import kind_of, level_numbers, numbers_of
from paintbox.tables.rules.relations import Encodings, Relation, rows_breaking

ROWS = 2_000
FEWEST_ROWS = 10
MOST_RELATIONS = 200  # of each kind
LOG_CHANCE = math.log(1e-4)  # that independent columns give any relation of one kind
_LARGEST = 1e100  # its square is still finite


class Sample:
    """The columns that can take part in relations, with their numbers in `values`: (columns, rows)."""

    def __init__(self, frame: pd.DataFrame, encodings: Encodings) -> None:
        self.frame, self.encodings = frame, encodings
        chosen = np.sort(np.random.default_rng(0).permutation(len(frame))[:ROWS])
        self.rows = frame.iloc[chosen] if len(frame) > ROWS else frame
        usable: dict[Hashable, Floats] = {}
        for name, encoding in encodings.items():
            if not encoding.numeric or (
                isinstance(encoding, NumberEncoding) and not isinstance(encoding, AngleEncoding)
            ):
                values = numbers_of(encoding, self.rows[name])
                # Counts that are modelled as presence have values that are none of their levels.
                if np.count_nonzero(np.abs(values) < _LARGEST) == self.rows[name].count():
                    usable[name] = values
        self.names = list(usable)
        self.values: Floats = np.array(list(usable.values())).reshape(len(usable), len(self.rows))
        own = [encodings[name] for name in usable]
        self.kinds = np.array([kind_of(encoding) for encoding in own], dtype=str)
        self.quantities = np.flatnonzero([one.numeric or level_numbers(one) is not None for one in own])

    def always(self, relation: Relation) -> bool:
        """Whether the rows that were not sampled obey it too."""
        return self.rows is self.frame or not rows_breaking(relation, self.encodings, self.frame).any()


def complete(values: Floats) -> Floats:
    """The rows that have all these columns."""
    return values[:, ~np.isnan(values).any(axis=0)]
