"""The one seam through which a fit calls a layer above its own."""

from importlib import import_module
from pathlib import Path
from typing import Any


def write_report(fit: object, path: object, **options: Any) -> Path:
    """By name, since the report imports every model, and matplotlib."""
    return Path(import_module("paintbox.report.page").write(fit, path, **options))
