"""The report's pictures, each with words on how to read it."""

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib.style

from paintbox import plots
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.result import Fit
from paintbox.options import Seed
from paintbox.plots.style import Sheet
from paintbox.plots.views import WithViews, clustered_views

VIEWS = 6

# Text stays text, so that the browser draws scripts that matplotlib's font lacks. The salt fixes the ids.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "paintbox", "savefig.dpi": 150}
_PIXELS_AN_INCH = 100


class Picture(NamedTuple):
    source: str
    width: int
    name: str
    caption: str


def structure(fit: Fit[Any]) -> list[Picture]:
    """The data as a whole, in whichever pictures suit the model and have something to show."""
    found = []
    if isinstance(fit, CrossCatFit):
        found.append(
            _picture(
                lambda sheet: plots.table(fit, ax=sheet.add_subplot()),
                "The table, sorted by views and clusters",
                "Each view sorts the rows in its own way, with a box for each cluster. A cluster is clear"
                " where a column keeps one shade inside its box, and changes in the next.",
            )
        )
    elif fit.feature_partition().shape[1]:
        found.append(
            _picture(
                lambda sheet: plots.feature_partition(fit, sort=True, ax=sheet.add_subplot()),
                "The estimated feature partition",
                "Here each view is a feature, and each row an item. In a view, one colour is one cluster."
                if isinstance(fit, WithViews)
                else "Items are pale where they lack a feature. In a feature, those of one colour are alike.",
            )
        )
    if isinstance(fit, CrossCatFit) and len(fit.views) > 1:
        found.append(
            _picture(
                lambda sheet: plots.dependence(fit, ax=sheet.add_subplot()),
                "Which columns belong together",
                "Dark pairs of columns nearly always share a view, and pale ones are treated as unrelated."
                " Shades between are in doubt. The views reported here are outlined.",
            )
        )
    if isinstance(fit, WithViews) and len(clustered_views(fit)) > 1:
        found.append(
            _picture(
                lambda sheet: plots.crossing(fit, ax=sheet.add_subplot()),
                "How the clusters of two views cross",
                "If the two views are unrelated, as the model supposes, every cell is pale. Strong colours on"
                " many rows show a tie between them that the model leaves out.",
            )
        )
    return found


def views(fit: Fit[Any]) -> dict[int, list[Picture]]:
    """The clusters of each of the first few views, if the model has views."""
    if not isinstance(fit, WithViews):
        return {}
    return {number: _view(fit, number) for number in clustered_views(fit)[:VIEWS]}


def _view(fit: WithViews, number: int) -> list[Picture]:
    found = [
        _picture(
            lambda sheet: plots.profiles(fit, number, ax=sheet.add_subplot()),
            f"What each cluster of view {number} is like",
            "Read across for a cluster's typical row, and down to compare the clusters.",
        )
    ]
    if isinstance(fit, CrossCatFit):
        found.append(
            _picture(
                lambda sheet: plots.coclustering(fit, number, ax=sheet.add_subplot()),
                f"Which rows belong together in view {number}",
                "A solid dark square is a firm cluster. A patchy one may be two, and colour outside the"
                " squares marks rows that could as well go elsewhere.",
            )
        )
    return found


def traces(fit: Fit[Any]) -> Picture:
    if fit.method == "variational":
        return _picture(
            lambda sheet: plots.traces(fit, figure=sheet),
            "The bound in each restart",
            "Each restart is a separate search, and the highest is reported. Lines that end level with it"
            " found as good a fit.",
        )
    return _picture(
        lambda sheet: plots.traces(fit, figure=sheet),
        "Traces of the chains",
        "Each chain is a separate search. They agree if their lines overlap in one level band.",
    )


def predictive_checks(fit: CrossCatFit, seed: Seed) -> Picture:
    return _picture(
        lambda sheet: plots.predictive_checks(fit, seed=seed, figure=sheet),
        "Each column, observed and simulated",
        "About nine grey bars in ten should end within their blue line. Where many miss by far, the model has"
        " that column's shape wrong, and its predictions for it deserve less trust.",
    )


def _picture(draw: Callable[[Sheet], object], name: str, caption: str) -> Picture:
    """Draw apart from pyplot and from the user's style, so that no window opens and every page looks alike."""
    image = io.StringIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        sheet = Sheet(layout="constrained")
        draw(sheet)
        sheet.savefig(image, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    encoded = base64.b64encode(image.getvalue().encode(errors="replace")).decode()
    width = round(sheet.get_figwidth() * _PIXELS_AN_INCH)
    return Picture(f"data:image/svg+xml;base64,{encoded}", width, name, caption)
