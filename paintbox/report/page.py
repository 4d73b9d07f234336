"""What the report says, and writing it."""

import math
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.result import Fit
from paintbox.models.summaries.wording import counted, name, percent, plain
from paintbox.options import Seed, generator
from paintbox.plots.columns import clustered_views, telling
from paintbox.report import pictures

_TRACES = 8
_NAMED = 4  # columns, in a view's sentence
_SOUND = ("ok", "constant", "nearly constant")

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
    page = _TEMPLATES.get_template("page.html").render(
        title="What paintbox found" if title is None else title,
        version=version("factorial-paintbox"),
        approximate=fit.method == "variational",
        trust=_restarts(fit) if fit.method == "variational" else _trust(fit),
        traces=pictures.traces(fit),
        table=_table(fit, rng) if isinstance(fit, CrossCatFit) else None,
        other=None if isinstance(fit, CrossCatFit) else _other(fit),
    )
    partial = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        partial.write_text(page, encoding="utf-8", errors="replace")
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    return target


def _trust(fit: Fit[Any]) -> dict[str, Any]:
    diagnostics = fit.diagnostics()
    table = diagnostics.table
    worst = table.assign(sound=table["status"].isin(_SOUND))
    worst = worst.sort_values(["sound", "r_hat"], ascending=[True, False]).head(_TRACES)
    rows = [
        (plain(str(trace)), _figure(r_hat, ".3f"), _figure(ess, ",.0f"), status)
        for trace, r_hat, ess, status in worst[["r_hat", "ess_bulk", "status"]].itertuples()
    ]
    return {
        "converged": diagnostics.converged,
        "advice": plain(diagnostics.advice),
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


def _other(fit: Fit[Any]) -> dict[str, Any]:
    """A model without views describes itself."""
    summary = getattr(fit, "summary", None)
    return {"words": repr(summary() if summary else fit), "picture": pictures.features(fit)}


def _table(fit: CrossCatFit, rng: np.random.Generator) -> dict[str, Any]:
    frame, views, clustered = fit.table, fit.views, clustered_views(fit)
    shown = clustered[: pictures.VIEWS]
    chains, draws = next(iter(fit.draws.traces.values())).shape
    run = f"{counted(chains, 'chain')} of {counted(draws, 'draw')}"
    columns = [
        (plain(str(column)), family, view, percent(float(frame[column].isna().mean())))
        for column, family, view in zip(views.index, fit.types, views, strict=True)
    ]
    return {
        "size": f"{counted(len(frame), 'row')} and {counted(frame.shape[1], 'column')}",
        "run": run if fit.method == "gibbs" else "the approximate, variational method",
        "lead": _lead(len(clustered)),
        "points": [_sentence(fit, view) for view in shown] + _remainder(fit, clustered),
        # The first section only repeats the size, and gives the key to the others.
        "key": fit.summary()._findings[0].paragraphs,
        "sections": fit.summary()._findings[1:],
        "structure": pictures.structure(fit),
        "views": {view: pictures.view(fit, view) for view in shown},
        "checks": pictures.predictive_checks(fit, rng),
        "columns": columns,
        "set_aside": [(plain(str(column)), plain(reason)) for column, reason in fit.set_aside.items()],
    }


def _lead(views: int) -> str:
    if views == 0:
        return "No clusters were found: the rows look like one group, with columns that do not depend on each other."
    if views == 1:
        return "The rows fall into clusters in one way. The columns that show it are called a view."
    return (
        f"The rows fall into clusters in {views} separate ways. Each way, or view, rests on its own columns."
    )


def _sentence(fit: CrossCatFit, view: int) -> str:
    labels = fit.clusters[view].to_numpy()
    ranked = telling(fit, np.flatnonzero(fit.views == view), labels)
    sizes = np.bincount(labels)
    if len(ranked) == 1:
        return (
            f"View {view} holds only {name(fit.views.index[ranked[0]])}. Its {len(sizes):,} clusters describe"
            " the shape of that column, and no tie to another."
        )
    return (
        f"View {view} has {len(sizes):,} clusters, told apart by {_some(list(fit.views.index[ranked]))}."
        f" The largest holds {percent(sizes.max() / len(labels))} of the rows."
    )


def _remainder(fit: CrossCatFit, clustered: list[int]) -> list[str]:
    points = []
    if more := len(clustered[pictures.VIEWS :]):
        points.append(f"Not pictured one by one: {counted(more, 'smaller view')}.")
    if clustered and (loose := list(fit.views.index[~fit.views.isin(clustered)])):
        points.append(f"No clusters, and no tie to other columns, were found in {_some(loose)}.")
    if fit.set_aside:
        points.append(f"Set aside, and not modelled: {_some(list(fit.set_aside))}.")
    return points


def _some(columns: list[Any]) -> str:
    names = [name(column) for column in columns[: _NAMED + 1]]
    if len(columns) > _NAMED + 1:
        names[-1] = f"{len(columns) - _NAMED:,} more columns"
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
