"""What the variational method asks of a model and a table."""

from collections.abc import Collection, Hashable
from dataclasses import replace

from paintbox.core.summaries.wording import listed
from paintbox.errors import DataError, DataWarning, warn
from paintbox.families import Category, Count, Family, Ordinal, Overdispersed, Real
from paintbox.families.base import Column
from paintbox.families.count import LARGEST_COUNT
from paintbox.tables import EncodedTable, encode_table


def without_latents(table: EncodedTable, declared: Collection[Hashable]) -> EncodedTable:
    """Refuse declared families that have a latent value in each cell, and replace those that were guessed."""
    families = {name: encoding.family for name, encoding in zip(table.columns, table.encodings, strict=True)}
    stand_ins = {
        name: _stand_in(encoding.family, table.frame[name])
        for name, encoding in zip(table.columns, table.encodings, strict=True)
        if any(primitive.sources == 2 for primitive in encoding.primitives)
    }
    if not stand_ins:
        return table
    for name, family in stand_ins.items():
        if name in declared:
            raise DataError(
                f"Column {name!r} is declared {families[name].name!r}, a family with a latent value in each cell,"
                f" which method='variational' cannot fit. Declare it {family.name!r} in types=, or use"
                " method='gibbs', which start='variational' can start."
            )
    changes = [f"{name!r} as {new.name}, not {families[name].name}" for name, new in stand_ins.items()]
    warn(
        f"The variational method takes no family with latent values, so it models {listed(changes, '; ')}."
        " Declare these columns in types= to choose for yourself, or use method='gibbs'.",
        DataWarning,
    )
    modelled = encode_table(table.frame.loc[:, table.frame.columns.isin(table.columns)], families | stand_ins)
    return replace(modelled, frame=table.frame, set_aside=table.set_aside)


def _stand_in(family: Family, column: Column) -> Family:
    if isinstance(family, Ordinal):
        return Category()
    return (
        Count()
        if isinstance(family, Overdispersed) and not (column.dropna() > LARGEST_COUNT).any()
        else Real()
    )
