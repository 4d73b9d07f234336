"""A few paragraphs and tables of plain text, laid out for a terminal or a notebook."""

import html
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, replace

WIDTH = 100


@dataclass(frozen=True)
class ClusterLine:
    figures: tuple[str, str, str, str]
    marks: tuple[str, ...]


@dataclass(frozen=True)
class Section:
    heading: str
    paragraphs: tuple[str, ...] = ()
    clusters: tuple[ClusterLine, ...] = ()
    footer: str = ""
    noun: str = "cluster"  # what each of `clusters` is
    topic: str = ""  # for the report, which sets some sections beside their pictures

    @property
    def header(self) -> tuple[str, str, str, str, str]:
        return self.noun, "rows", "share", "sure", "marked by"


@dataclass(frozen=True, repr=False)
class Summary:
    """A fit's findings in words. It prints as text, and shows in a notebook as HTML."""

    _verdict: Section
    _findings: tuple[Section, ...]

    def __repr__(self) -> str:
        return self._as_text()

    def _as_text(self, reword: Callable[[str], str] = str) -> str:
        """`reword` adapts the verdict's advice, which names Python options."""
        verdict = replace(self._verdict, paragraphs=tuple(map(reword, self._verdict.paragraphs)))
        return "\n\n".join(_text(section) for section in (verdict, *self._findings))

    def _repr_html_(self) -> str:
        # The classes keep MathJax off users' dollar signs.
        body = "".join(_html(section) for section in (self._verdict, *self._findings))
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _text(section: Section) -> str:
    lines = _wrap(section.heading, "")
    for paragraph in section.paragraphs:
        lines += _wrap(paragraph, "  ")
    if section.clusters:
        rows = [ClusterLine(section.header[:4], section.header[4:]), *section.clusters]
        widths = [max(len(row.figures[place]) for row in rows) + 2 for place in range(4)]
        for row in rows:
            start = "".join(map(str.rjust, row.figures, widths)) + "  "
            for number, line in enumerate(_pack(row.marks, WIDTH - len(start))):
                lines.append((" " * len(start) if number else start) + line)
    return "\n".join(lines + _wrap(section.footer, "  "))


def _wrap(text: str, indent: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


def _pack(marks: tuple[str, ...], width: int) -> list[str]:
    """Lines that break between marks, and within one only if it is too long."""
    lines: list[str] = []
    for mark in [*(f"{mark};" for mark in marks[:-1]), *marks[-1:]]:
        if lines and len(lines[-1]) + 1 + len(mark) <= width:
            lines[-1] += f" {mark}"
        else:
            lines += textwrap.wrap(mark, width)
    return lines


def _html(section: Section) -> str:
    parts = [f"<p><strong>{html.escape(section.heading)}</strong></p>"]
    parts += [f"<p>{html.escape(paragraph)}</p>" for paragraph in section.paragraphs]
    if section.clusters:
        body = "".join(_html_row("td", (*row.figures, "; ".join(row.marks))) for row in section.clusters)
        parts.append(f"<table><thead>{_html_row('th', section.header)}</thead><tbody>{body}</tbody></table>")
    if section.footer:
        parts.append(f"<p>{html.escape(section.footer)}</p>")
    return "".join(parts)


def _html_row(tag: str, cells: tuple[str, ...]) -> str:
    sides = ["right"] * (len(cells) - 1) + ["left"]
    tagged = (
        f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
        for side, cell in zip(sides, cells, strict=True)
    )
    return f"<tr>{''.join(tagged)}</tr>"
