"""What the report says, and writing it."""

import math
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from paintbox.core.fit import Fit
from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.wording import counted, percent, plain
from paintbox.core.table_fit import TableFit
from paintbox.inference.diagnostics import SOUND
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.options import Seed, generator
from paintbox.plots import fit_details
from paintbox.report import pictures
from paintbox.report.opening import opening
from paintbox.storage.archive import replacing

_TRACES = 8

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("paintbox.report", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write(fit: Fit[Any], path: str | os.PathLike[str], *, title: str | None, seed: Seed) -> Path:
    """Write the page whole or not at all."""
    target, rng = Path(path).expanduser(), generator(seed)
    if target.is_dir():
        raise IsADirectoryError(f"{target} is a folder. Name a file, such as {target / 'report.html'}.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {target.parent} for the report. Create it first.")
    approximate, (chains, draws) = fit.method == "variational", next(iter(fit.draws.traces.values())).shape

    def about(topic: str) -> list[Section]:
        return [section for section in fit_details.findings(fit)[1:] if section.topic == topic]

    page = _TEMPLATES.get_template("page.html").render(
        title="What paintbox found" if title is None else title,
        version=version("factorial-paintbox"),
        approximate=approximate,
        run=f"{counted(chains, 'chain')} of {counted(draws, 'draw')}",
        opening=opening(fit),
        segments=list(zip(about("segments"), pictures.segments(fit), strict=True)),
        factors=about("factors"),
        loadings=pictures.factors(fit),
        has_factors=fit_details.has_factors(fit),
        details=about(""),
        structure=list(pictures.structure(fit)),
        views=pictures.views(fit),
        trust=_restarts(fit) if approximate else _trust(fit),
        traces=pictures.traces(fit),
        checks=pictures.predictive_checks(fit, rng) if isinstance(fit, CrossCatFit) else None,
        table=_columns(fit) if isinstance(fit, TableFit) else None,
    )
    with replacing(target) as file:
        file.write(page.encode(errors="replace"))
    return target


def _trust(fit: Fit[Any]) -> dict[str, Any]:
    diagnostics = fit.diagnostics()
    table = diagnostics.table
    worst = table.assign(sound=table["status"].isin(SOUND))
    worst = worst.sort_values(["sound", "r_hat"], ascending=[True, False]).head(_TRACES)
    rows = [
        (plain(str(trace)), _figure(r_hat, ".3f"), _figure(ess, ",.0f"), status)
        for trace, r_hat, ess, status in worst[["r_hat", "ess_bulk", "status"]].itertuples()
    ]
    return {
        "converged": diagnostics.converged,
        "settled": diagnostics.settled,
        "advice": plain(diagnostics.advice),
        "segments": fit_details.on_segments(fit),
        "rows": rows,
        "count": len(table),
    }


def _restarts(fit: Fit[Any]) -> dict[str, Any]:
    diagnostics = fit.diagnostics()
    best = diagnostics.table.nlargest(_TRACES, "bound")[["bound", "views", "agreement", "status"]]
    rows = [
        (restart, f"{bound:,.1f}", views, f"{agreement:.2f}", status)
        for restart, bound, views, agreement, status in best.itertuples()
    ]
    return {"converged": diagnostics.converged, "advice": diagnostics.advice, "rows": rows}


def _figure(value: float, style: str) -> str:
    return "–" if math.isnan(value) else "huge" if value > 1e6 else format(value, style)


def _columns(fit: TableFit[Any]) -> dict[str, Any]:
    frame, types = fit.table, fit.types
    listed = {"column": [plain(str(column)) for column in types.index], "type": types.tolist()}
    if isinstance(fit, CrossCatFit):
        listed["view"] = [str(view) for view in fit.views]
    listed["missing"] = [percent(float(frame[column].isna().mean())) for column in types.index]
    return {
        "size": f"{counted(len(frame), 'row')} and {counted(frame.shape[1], 'column')}",
        "header": list(listed),
        "columns": list(zip(*listed.values(), strict=True)),
        "set_aside": [(plain(str(column)), plain(reason)) for column, reason in fit.set_aside.items()],
    }
