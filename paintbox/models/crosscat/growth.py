"""Carry a run's chains over to a table with more rows."""

import contextlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from paintbox.errors import DataError, DataWarning, warn
from paintbox.families.base import Column
from paintbox.inference import driver
from paintbox.inference.planning import make_plan
from paintbox.inference.progress import compile_notice
from paintbox.inference.run import Chain, Run
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.search import seat_remaining_rows
from paintbox.models.crosscat.state import Draw
from paintbox.samplers.crosscat.state import State
from paintbox.tables import EncodedTable
from paintbox.tables.encoded import ASKED, Adapter, encode_adapted
from paintbox.tables.guess import guess
from paintbox.tables.rules.finding import with_rules_of


def longer_table(table: EncodedTable, rows: object, adapt: Adapter) -> EncodedTable:
    """The table with these rows below it: the same columns and families, with scales and levels taken afresh."""
    old, new = table.frame, table.as_frame(rows)
    if len(new) == 0:
        raise DataError("There are no rows to add. For more draws from the same table, use fit.resume().")
    table._warn_of_unseen(table._unseen(new), "They become new levels.")
    index, added = _joined_index(old.index, new.index), dict(new.items())
    columns = [_joined(column, added.get(name), len(new)) for name, column in old.items()]
    frame = pd.concat(columns, axis=1).set_axis(old.columns, axis=1).set_axis(index)
    families = {name: encoding.family for name, encoding in zip(table.columns, table.encodings, strict=True)}
    modelled = encode_adapted(frame.loc[:, old.columns.isin(table.columns)], families, adapt)
    revived = [
        name
        for name, reason in table.set_aside.items()
        if reason not in ASKED and name in added and guess(frame[name]).family is not None
    ]
    if revived:
        warn(
            f"Still set aside, though the new rows make them usable: {', '.join(map(repr, revived))}. "
            "To model them, fit the whole table afresh.",
            DataWarning,
        )
    return with_rules_of(
        table, replace(modelled, frame=frame, set_aside=dict(table.set_aside), habits=table.habits)
    )


def go_on(
    old: EncodedTable,
    run: Run[Draw],
    sampler: CrossCatSampler,
    execution: driver.Execution,
    *,
    warmup: int | None,
    draws: int | None,
    rng: np.random.Generator,
) -> Run[Draw]:
    """A new run of the longer table's sampler, each of whose chains starts where one of the old run's ended."""
    with compile_notice(execution.progress):
        sampler.compile()
    rngs = driver.chain_generators(rng, len(run.members))
    members = tuple(
        Chain[Draw](carry(chain.state, old, sampler, own), own)
        for chain, own in zip(run.members, rngs, strict=True)
    )
    plan = make_plan(
        driver.mean_cost(sampler, members),
        len(members),
        warmup,
        draws,
        run.plan.keep if run.plan.keep_given else None,
    )
    begun = Run(plan, tuple(sampler.trace_names), members)
    return driver.resume(sampler, begun, execution, draws=None)


def carry(state: State, old: EncodedTable, sampler: CrossCatSampler, rng: np.random.Generator) -> State:
    """A state for the sampler's table, with the views of `state` and its clusters for the old rows."""
    problem, rows = sampler.problem, len(old.frame)
    data = problem.data._replace(cells=np.ascontiguousarray(problem.data.cells[:, :rows]))
    before = problem._replace(data=data, row_law=sampler.row_law._pack(rows))
    return seat_remaining_rows(sampler, problem, sampler.adopt(before, state, old, rng), rng)


def _joined_index(old: "pd.Index[Any]", new: "pd.Index[Any]") -> "pd.Index[Any]":
    clashes = new[new.isin(old)]
    if old.dtype.kind in "iu" and len(clashes) and new.equals(pd.RangeIndex(len(new))):
        first = int(old.max()) + 1
        new = pd.RangeIndex(first, first + len(new))
    elif len(clashes) and old.is_unique:
        raise DataError(
            f"The table already has a row labelled {clashes.tolist()[0]!r}. Leave out the rows that it has, "
            "or give the new ones labels of their own."
        )
    joined = old.append(new)
    return joined.set_names(old.names) if joined.nlevels == old.nlevels else joined


def _joined(old: Column, new: Column | None, count: int) -> Column:
    """One column above the other, in the old dtype if that loses nothing."""
    old = old.reset_index(drop=True)
    if new is None or new.isna().all():
        return old.reindex(range(len(old) + count))
    if isinstance(old.dtype, pd.CategoricalDtype):
        new = new.astype(object)
        unseen = new[new.notna() & ~new.isin(old.cat.categories)].unique().tolist()
        if unseen and old.cat.ordered:
            raise DataError(
                f"Column {old.name!r} is ordered, and {unseen[0]!r} has no place in its order. "
                "Correct it, or add it to the column's categories and fit the whole table afresh."
            )
        old = old.cat.add_categories(unseen) if unseen else old
        new = new.astype(old.dtype)
    elif new.dtype != old.dtype:
        new = new.astype(object).where(new.notna(), np.nan).infer_objects()
        with contextlib.suppress(TypeError, ValueError, OverflowError), np.errstate(all="ignore"):
            cast = new.astype(old.dtype)
            if cast.isna().equals(new.isna()) and cast.dropna().tolist() == new.dropna().tolist():
                new = cast
    return pd.concat([old, new], ignore_index=True)
