"""The report's pictures, each with words on how to read it."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import matplotlib.style

from paintbox import plots
from paintbox.core.fit import Fit
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.programs.result import ProgramFit
from paintbox.options import Seed
from paintbox.plots import fit_details
from paintbox.plots.factors import loadings
from paintbox.plots.style import ReportFigure
from paintbox.plots.views import WithViews, clustered_views

_VIEWS = 6
_SOLID = 0.75
_DOMINANT = 0.9  # of the rows in one cluster, whose square would fill the picture
_COCLUSTERING = (
    "A solid dark square is a firm cluster. A patchy one may be two, and colour outside the squares marks rows"
    " that could as well go elsewhere."
)

# Text stays text, so that the browser draws scripts that matplotlib's font lacks. The salt fixes the ids.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "paintbox", "savefig.dpi": 150}
_PIXELS_AN_INCH = 100


class Picture(NamedTuple):
    source: str
    width: int
    name: str
    caption: str


def factors(fit: Fit[Any]) -> Picture | None:
    if not isinstance(fit, CrossCatFit) or fit.loadings.empty:
        return None
    return _picture(
        partial(loadings, fit),
        "Which columns move together",
        "Down a factor, columns of one colour rise and fall together, and those of opposite colours move against"
        " each other. Pale columns take little part.",
    )


def structure(fit: Fit[Any]) -> Iterator[Picture]:
    """The data as a whole, in whichever pictures suit the model and have something to show."""
    if isinstance(fit, CrossCatFit):
        yield _picture(
            partial(plots.table, fit),
            "The table, sorted by views and clusters",
            "Each view sorts the rows in its own way, with a box for each cluster. A cluster is clear"
            " where a column keeps one shade inside its box, and changes in the next.",
        )
    elif isinstance(fit, ProgramFit):
        for name, features in fit_details.partitions(fit).items():
            for feature in range(min(features, _VIEWS)):
                yield _picture(
                    partial(plots.coclustering, fit, feature, name=name),
                    f"Which items belong together in {name}{[feature] if features > 1 else ''}",
                    _COCLUSTERING.replace("cluster", "block").replace("rows", "items"),
                )
    elif fit.feature_partition().shape[1]:
        yield _picture(
            partial(plots.feature_partition, fit, sort=True),
            "The estimated feature partition",
            "Here each view is a feature, and each row an item. In a view, one colour is one cluster."
            if isinstance(fit, WithViews)
            else "Items are pale where they lack a feature. In a feature, those of one colour are alike.",
        )
    if isinstance(fit, CrossCatFit) and _views_were_found(fit):
        correlated = "do not, though they may still be correlated"
        apart = correlated if fit_details.has_factors(fit) else "are treated as unrelated"
        yield _picture(
            partial(plots.dependence, fit),
            "Which columns share a view",
            f"Dark pairs of columns nearly always share a view, and pale ones {apart}."
            " Shades between are in doubt. The views reported here are outlined.",
        )
    if isinstance(fit, WithViews) and len(clustered_views(fit)) > 1:
        yield _picture(
            partial(plots.crossing, fit),
            "How the clusters of two views cross",
            "If the two clusterings are unrelated, as the model supposes, every cell is pale. Strong colours"
            " on many rows show a tie between them that the model leaves out.",
        )


def _views_were_found(fit: CrossCatFit) -> bool:
    """Given views are no finding; and where most draws have one view, their picture would be a solid square."""
    several = fit.dependence().to_numpy().min() < _SOLID
    return bool(several and clustered_views(fit) and not fit_details.views_given(fit))


def views(fit: Fit[Any]) -> dict[int, list[Picture]]:
    """The clusters of each of the first few views, if the model has views."""
    if not isinstance(fit, WithViews):
        return {}
    drawn = {number: list(_view(fit, number)) for number in clustered_views(fit)[:_VIEWS]}
    return {number: own for number, own in drawn.items() if own}


def _view(fit: WithViews, number: int) -> Iterator[Picture]:
    shown = fit_details.groupings(fit)[:1] if isinstance(fit, CrossCatFit) else []
    # Clusters that are the main segments have been pictured.
    if (number, fit.clusters[number].max()) not in [(one.view, one.labels.max()) for one in shown]:
        yield _picture(
            partial(plots.profiles, fit, number),
            f"What each cluster of view {number} is like",
            "Read across for a cluster's typical row, and down to compare the clusters.",
        )
    if isinstance(fit, CrossCatFit) and (fit.clusters[number] == 0).mean() < _DOMINANT:
        yield _picture(
            partial(plots.coclustering, fit, number),
            f"Which rows belong together in view {number}",
            _COCLUSTERING,
        )


def traces(fit: Fit[Any]) -> Picture:
    if fit.method == "variational":
        return _picture(
            partial(plots.traces, fit),
            "The bound in each restart",
            "Each restart is a separate search, and the highest is reported. Lines that end level with it"
            " found as good a fit.",
        )
    return _picture(
        partial(plots.traces, fit),
        "Traces of the chains",
        "Each chain is a separate search. They agree if their lines overlap in one level band.",
    )


def predictive_checks(fit: CrossCatFit, seed: Seed) -> Picture:
    return _picture(
        partial(plots.predictive_checks, fit, seed=seed),
        "Each column, observed and simulated",
        "About nine grey bars in ten should end within their blue line. Where many miss by far, the model has"
        " that column's shape wrong, and its predictions for it deserve less trust.",
    )


def _picture(draw: Callable[..., object], name: str, caption: str) -> Picture:
    """Draw apart from pyplot and from the user's style, so that no window opens and every page looks alike."""
    image = io.StringIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = ReportFigure(layout="constrained")
        draw(
            **({"figure": figure} if "figure" in signature(draw).parameters else {"ax": figure.add_subplot()})
        )
        figure.savefig(image, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    encoded = base64.b64encode(image.getvalue().encode(errors="replace")).decode()
    width = round(figure.get_figwidth() * _PIXELS_AN_INCH)
    return Picture(f"data:image/svg+xml;base64,{encoded}", width, name, caption)
