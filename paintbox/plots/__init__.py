"""Pictures, with matplotlib.

A picture of one panel draws on `ax=`, or on a new figure, and returns the axes. One of several panels draws on
`figure=`, or on a new one, and returns the figure.
"""

from paintbox.plots.chains import traces
from paintbox.plots.checks import predictive_checks
from paintbox.plots.clusters import crossing, profiles
from paintbox.plots.matrices import feature_partition
from paintbox.plots.nested import segmentations
from paintbox.plots.paintboxes import nested_paintboxes, paintbox
from paintbox.plots.pairs import coclustering, dependence
from paintbox.plots.sorted_table import table
from paintbox.plots.votes import view_weights

__all__ = [
    "coclustering",
    "crossing",
    "dependence",
    "feature_partition",
    "nested_paintboxes",
    "paintbox",
    "predictive_checks",
    "profiles",
    "segmentations",
    "table",
    "traces",
    "view_weights",
]
