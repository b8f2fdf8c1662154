"""Speeds over XLA's as bars on a logarithmic scale, in SVG."""

from math import log2

_WIDTH, _ROW, _NAMES, _MARGIN = 860, 18, 250, 65
_FASTER, _SLOWER = "#2a7ab9", "#d1622b"


def chart(gains):
    low, high = min(0, *map(log2, gains.values())), max(1, *map(log2, gains.values()))
    scale = (_WIDTH - _NAMES - 2 * _MARGIN) / (high - low)
    even, height = _NAMES + _MARGIN - low * scale, _ROW * (len(gains) + 2)
    parts = [_text(even, 1, "Speed over XLA:CPU's, or for a model over its fastest rival's")]
    for row, (name, gain) in enumerate(sorted(gains.items(), key=lambda item: -item[1]), 2):
        end, is_faster = even + log2(gain) * scale, gain >= 1
        parts += [
            _text(_NAMES, row, name, "end"),
            f'<rect x="{min(even, end):.0f}" y="{row * _ROW - 12}" width="{abs(end - even):.0f}"'
            f' height="15" fill="{_FASTER if is_faster else _SLOWER}"/>',
            _text(
                end + (5 if is_faster else -5), row, f"{gain:.2f}x", "start" if is_faster else "end"
            ),
        ]
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        *parts,
        f'<path d="M{even:.0f} {_ROW + 6}V{height - 14}" stroke="black"/>',
    ]
    return "\n".join([*lines, "</svg>\n"])


def _text(x, row, words, anchor="start"):
    return f'<text x="{x:.0f}" y="{row * _ROW}" text-anchor="{anchor}">{words}</text>'
