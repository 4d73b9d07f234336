"""A report whose pictures are named and not drawn, since drawing takes most of its time."""

from unittest import mock

from paintbox.report import pictures


def page_of(fit, path, **options):
    with mock.patch.object(
        pictures, "_picture", lambda draw, *words: pictures.Picture("data:,", 400, *words)
    ):
        return fit.report(path, **options).read_text(encoding="utf-8")
