"""What the report says, and writing it."""

import os
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from paintbox.core.fit import Fit
from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.wording import counted, percent, plain
from paintbox.core.table_fit import TableFit
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.options import Seed, generator
from paintbox.plots import fit_details
from paintbox.report import checks, pictures
from paintbox.report.opening import opening
from paintbox.report.segments import segmented
from paintbox.storage.archive import replacing

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("paintbox.report", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["percent"] = lambda share: percent(round(share, 6))
_TEMPLATES.filters["length_of"] = lambda share: f"{share:.1%}"


def write(
    fit: Fit[Any],
    path: str | os.PathLike[str],
    *,
    title: str | None,
    outcomes: object,
    weights: object,
    seed: Seed,
) -> Path:
    """Write the page whole or not at all."""
    target, rng = Path(path).expanduser(), generator(seed)
    if target.is_dir():
        raise IsADirectoryError(f"{target} is a folder. Name a file, such as {target / 'report.html'}.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {target.parent} for the report. Create it first.")
    for option, given in {"outcomes": outcomes, "weights": weights}.items():
        if given is not None and not isinstance(fit, CrossCatFit):
            raise ValueError(
                f"{option}= applies to segments, and a fit of {type(fit.model).__name__} has none. Leave it out,"
                " or fit Multiview or CrossCat."
            )
    found = segmented(fit, outcomes, weights, rng) if isinstance(fit, CrossCatFit) else None
    approximate, (overview, *sections) = fit.method == "variational", fit_details.findings(fit)
    page = _TEMPLATES.get_template("page.html").render(
        title="What paintbox found" if title is None else title,
        version=version("factorial-paintbox"),
        approximate=approximate,
        opening=opening(fit, found),
        verdict=checks.verdict(fit),
        found=found,
        factors=[section for section in sections if section.topic == "factors"],
        loadings=pictures.factors(fit),
        has_factors=fit_details.has_factors(fit),
        key=overview.paragraphs if found else [overview.footer],
        views_given=fit_details.views_given(fit),
        details=_details(fit, [section for section in sections if not section.topic]),
        structure=list(pictures.structure(fit)),
        views=pictures.views(fit),
        table=_columns(fit) if isinstance(fit, TableFit) else None,
        checks=pictures.predictive_checks(fit, rng) if isinstance(fit, CrossCatFit) else None,
        trust=checks.of_restarts(fit) if approximate else checks.of_chains(fit),
        traces=pictures.traces(fit),
    )
    with replacing(target) as file:
        file.write(page.encode(errors="replace"))
    return target


def _details(fit: Fit[Any], sections: list[Section]) -> list[Section]:
    """The summary's words, less its confidence in views that the model was told."""
    if not fit_details.views_given(fit):
        return sections

    def as_given(section: Section) -> Section:
        kept = (text for text in section.paragraphs if not text.startswith("These share a view"))
        worded = (text.replace("Columns, at least 90% sure:", "Columns, as given:", 1) for text in kept)
        return replace(section, paragraphs=tuple(worded))

    return [section for section in map(as_given, sections) if section.paragraphs]


def _columns(fit: TableFit[Any]) -> dict[str, Any]:
    frame, types = fit.table, fit.types
    listed = {"column": [plain(str(column)) for column in types.index], "type": types.tolist()}
    if isinstance(fit, CrossCatFit):
        listed["view"] = [str(view) for view in fit_details.views(fit)]
    listed["missing"] = [percent(float(frame[column].isna().mean())) for column in types.index]
    return {
        "size": f"{counted(len(frame), 'row')} and {counted(frame.shape[1], 'column')}",
        "header": list(listed),
        "columns": list(zip(*listed.values(), strict=True)),
        "set_aside": [(plain(str(column)), plain(reason)) for column, reason in fit.set_aside.items()],
    }
