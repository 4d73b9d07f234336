"""Tables to try the library on: one real, and a generator of tables whose structure is known."""

from paintbox.datasets.bundled import penguins
from paintbox.datasets.synthetic import planted

__all__ = ["penguins", "planted"]
