"""A feature partition as text, and as a coloured table for notebooks."""

from paintbox.samplers.arrays import Ints

_TEXT_CELLS = 60
_ROWS, _COLUMNS = 20, 24
_GOLDEN_ANGLE = 137.5  # successive hues stay far apart, however many there are


def text(labels: Ints, off: tuple[int | None, ...]) -> str:
    """The call that builds it, if that is short, or else its sizes."""
    if 0 < labels.size <= _TEXT_CELLS:
        marks = f", off={off}" if any(label is not None for label in off) else ""
        return f"FeaturePartition({labels.tolist()}{marks})"
    blocks = [str(count) for count in labels.max(axis=0, initial=-1) + 1]
    listed = ", ".join(blocks[:8]) + (", ..." if len(blocks) > 8 else "")
    return f"<FeaturePartition: {_size(labels)}; blocks per feature: {listed or 'none'}>"


def html(labels: Ints, off: tuple[int | None, ...]) -> str:
    """The top left corner of the labels, a colour per block, with off blocks blank."""
    corner = labels[:_ROWS, :_COLUMNS]
    header = "".join(f'<th style="text-align:center">{feature}</th>' for feature in range(corner.shape[1]))
    rows = "".join(
        f"<tr><th>{item}</th>{''.join(_cell(label, j, off[j]) for j, label in enumerate(row))}</tr>"
        for item, row in enumerate(corner.tolist())
    )
    cut = "" if corner.shape == labels.shape else f"; showing the first {_size(corner)}"
    return (
        f"<div><table><thead><tr><th>item \\ feature</th>{header}</tr></thead><tbody>{rows}</tbody></table>"
        f"<p>FeaturePartition: {_size(labels)}{cut}</p></div>"
    )


def _cell(label: int, feature: int, off: int | None) -> str:
    if label == off:
        return '<td style="text-align:center;color:#888">off</td>'
    hue = (200 + _GOLDEN_ANGLE * label + 50 * feature) % 360
    return f'<td style="text-align:center;color:#000;background:hsl({hue:.0f},65%,78%)">{label}</td>'


def _size(labels: Ints) -> str:
    items, features = labels.shape
    return f"{items:,} item{'s' * (items != 1)} x {features:,} feature{'s' * (features != 1)}"
