"""Pictures, with matplotlib. Each function draws on `ax=`, or on a new figure, and returns the axes."""

from paintbox.plots.matrices import feature_partition
from paintbox.plots.paintboxes import nested_paintboxes, paintbox

__all__ = ["feature_partition", "nested_paintboxes", "paintbox"]
