"""What a fit would make of each column, without fitting."""

from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager
from typing import Any

import pandas as pd

from paintbox.errors import DataError
from paintbox.families import Family
from paintbox.families.base import Column, Encoding
from paintbox.tables.encoded import check_known, check_shape, choose_family, declared_families, fit_column
from paintbox.tables.files.options import Note, ReadOptions
from paintbox.tables.guess import holds_pixels
from paintbox.tables.reading import label_columns, read_noting, warn_of
from paintbox.tables.rules.finding import rules_in_words
from paintbox.tables.suspicions import codes_as_quantities, repeated_rows

SET_ASIDE, REFUSED = "set aside", "refused"
MOST_SHOWN = 100  # of a table's columns


class Inspection(pd.DataFrame):
    """A DataFrame that shows its text whole, where pandas would cut the reasons short or leave them out."""

    @property
    def _constructor(self) -> type["Inspection"]:
        return Inspection

    def __repr__(self) -> str:
        shown, notes = pd.DataFrame(self), list[str]()
        for long in ("notes", "rules"):  # too long to share a line
            if list(shown.columns).count(long) == 1 and shown.shape[1] > 1:
                notes += [f"{name}: {text}" for name, text in shown.pop(long).items() if text]
        with _shown_whole():
            return "\n".join([repr(shown), *([""] if notes else []), *notes])

    def _repr_html_(self) -> str | None:
        with _shown_whole():
            page: str | None = pd.DataFrame(self)._repr_html_()  # type: ignore[operator]
        return page


def _shown_whole() -> AbstractContextManager[object]:
    return pd.option_context(
        *("display.max_columns", 20, "display.expand_frame_repr", False, "display.max_colwidth", 400),
        *("display.max_rows", MOST_SHOWN, "display.min_rows", MOST_SHOWN),
    )


def inspect(source: object, types: Mapping[Any, str | Family] | None = None, **options: Any) -> pd.DataFrame:
    """Show the family that `fit` would give each column, and why.

    Parameters
    ----------
    source : path, DataFrame or array
        Whatever `read_table` takes.
    types : dict, optional
        Declared families, as in `CrossCat`.
    **options
        The options of `read_table`.

    Returns
    -------
    DataFrame
        A row per column. `family` is a family's name, "set aside", or "refused" where a fit would raise;
        `reason` says why. `missing` and `distinct` are counts, `example` is the first value, and `notes`
        holds the choices made in reading. Notes on the whole table come as a `DataWarning`. `rules` says what
        the column was found to obey, to which a fit would hold its answers.

    Notes
    -----
    The first of these rules that applies gives the guess.

    1. One distinct value or none, labels that hardly ever repeat, or numbers of rows: set aside. Whole numbers
       number the rows if they never repeat, and many are consecutive or the column is named like an identifier.
    2. An ordered Categorical with three or more levels in use: `ordinal`. Other labels or booleans: `category`.
    3. Dates or durations: `date`.
    4. At most three distinct numbers, or recurring whole ones named like "store_id" or "zip": `category`.
    5. Named like an angle ("direction", "bearing", "longitude"), and spanning most of a turn: `angle`.
    6. Among 64 or more columns of grey levels from 0 to 255: `real`, or `spike` if mostly the darkest.
    7. Whole numbers from near zero, up to 1,000, that a few Poissons could give: `count`; or `overdispersed` if
       only strays are near zero and the variance is over three times the mean. On a coarse grid, the best mixture
       of Poissons must come within 0.03 nats a cell of the frequencies, beyond chance.
    8. On a grid of at most 40 steps that is coarse, ends abruptly or has 15 rows a value, without outliers:
       `rounded`.
    9. At most 40 unevenly spaced values that all recur, such as the midpoints of bands: `tied`.
    10. One value in a tenth of the cells, far more often than its neighbours: `spike`.
    11. A fifth of the cells on several values, each far commoner than its neighbours: `tied`.
    12. Whole numbers from 0 or 1, with ties and a long tail: `overdispersed`.
    13. Above zero, with a long tail that logarithms even out: `positive`, or `spike` if there are zeros too.
    14. One long, tapering tail: `skewed`.
    15. A value beyond the middle 90% by four times their width: `heavy_tailed`.
    16. Any other numbers: `real`.

    Examples
    --------
    >>> found = inspect({"smoker": ["no", "yes", None, "no"], "site": ["north"] * 4})
    >>> found[["family", "missing", "distinct", "example"]]
               family  missing  distinct example
    column
    smoker   category        1         2      no
    site    set aside        0         1   north
    """
    return inspect_table(source, types, options)[1]


def inspect_table(source: object, types: object, options: Mapping[str, Any]) -> tuple[int, pd.DataFrame]:
    """The number of rows, and the result of `inspect`."""
    declared = declared_families(types)
    frame, notes = read_noting(source, ReadOptions(labels=label_columns(declared), **options))
    warn_of([note for note in notes if note.column is None])
    check_shape(frame)
    check_known(declared, frame.columns, "types= names")
    pixels = holds_pixels(frame)
    verdicts = {name: _verdict(column, declared.get(name), pixels) for name, column in frame.items()}
    modelled = {name: one[2] for name, one in verdicts.items() if one[2] is not None}
    rules, repeats = (
        rules_in_words(frame, modelled),
        repeated_rows(frame.loc[:, frame.columns.isin(modelled)]),
    )
    warn_of([repeats] if repeats else [])
    guessed = (frame[name] for name, one in modelled.items() if one.numeric and name not in declared)
    notes += filter(None, map(codes_as_quantities, guessed))
    rows = [
        (*verdicts[name][:2], *_contents(column), _notes_on(name, notes), "; ".join(rules.get(name, ())))
        for name, column in frame.items()
    ]
    headings = ["family", "reason", "missing", "distinct", "example", "notes", "rules"]
    names = frame.columns if frame.columns.nlevels > 1 else frame.columns.rename("column")
    found = Inspection(rows, index=names, columns=headings, dtype=object)
    return len(frame), found.astype(
        {name: int if name in ("missing", "distinct") else str for name in headings if name != "example"}
    )


def _verdict(column: Column, declared: Family | None, pixels: bool) -> tuple[str, str, Encoding | None]:
    try:
        family, reason = choose_family(column, declared, pixels)
        if family is None:
            return SET_ASIDE, reason, None
        encoding = fit_column(family, column)  # raises where a fit would
    except DataError as error:
        return REFUSED, str(error), None
    return family.name, reason, encoding


def _contents(column: Column) -> tuple[int, int, object]:
    present = column.dropna()
    try:
        distinct = present.nunique()
    except TypeError:  # lists and the like
        distinct = present.map(repr).nunique()
    first = present.head(1)
    first = first.astype(str).astype(float) if first.dtype == "float32" else first  # or 6.7 is 6.699999809
    return len(column) - len(present), distinct, next(iter(first.tolist()), None)


def _notes_on(name: Hashable, notes: list[Note]) -> str:
    return " ".join(note.text[0].upper() + note.text[1:] for note in notes if note.column == name)
