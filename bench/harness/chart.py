"""The chart of docs/performance.md. It has no background, and its colours suit a light or a dark one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from html import escape

from .results import CAP, Figure

TEXT, BLUE, ORANGE = "#778190", "#3d86e0", "#dd7a14"
LEAST = 0.7  # the ratio at the left edge
LABELS, PLOT, GAP, ROW, TOP = 192, 240, 24, 17, 76  # pixels


def text(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}" font-weight="{weight}">{escape(words)}</text>'


def bar(start: float, end: float, y: float, opacity: float) -> str:
    return f'<rect x="{min(start, end):.1f}" y="{y - 5}" width="{abs(end - start):.1f}" height="10" fill="{BLUE}" opacity="{opacity}"/>'


def dot(x: float, y: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y}" r="3.5" fill="{ORANGE}"/>'


def panel(left: int, title: str, found: Sequence[Figure]) -> list[str]:
    def x(ratio: float) -> float:
        return left + LABELS + PLOT * math.log(min(max(ratio, LEAST), CAP) / LEAST) / math.log(CAP / LEAST)

    rows = {case: TOP + ROW * k for k, case in enumerate(dict.fromkeys(f.case for f in found))}
    parts = [text(x(1), TOP - 36, title, weight="bold")]
    for tick in (1, 2, 3, 5, CAP):
        parts.append(f'<path d="M{x(tick):.1f} {TOP - 10}v{ROW * len(rows) + 2}" stroke="{TEXT}" opacity="{1 if tick == 1 else 0.3}"/>')
        parts.append(text(x(tick), TOP - 19, f"≥{tick}×" if tick == CAP else f"{tick}×", "middle"))
    parts += [text(left + LABELS - 4, y, case.label(), "end") for case, y in rows.items()]
    for f in found:
        if f.face == "C" and not math.isnan(f.best_over_tuned):
            parts.append(bar(x(1), x(f.best_over_tuned), rows[f.case], 0.28))
        if f.face == "C":
            parts.append(bar(x(1), x(f.over_tuned), rows[f.case], 1))
    return parts + [dot(x(f.over_tuned), rows[f.case]) for f in found if f.face == "Go"]


def draw(found: Sequence[Figure]) -> str:
    """Draw the ratios to the tuned peer, for two ranks and for eight."""
    pair, crowd = ([f for f in found if f.ranks == ranks] for ranks in (2, 8))
    second = LABELS + PLOT + GAP
    key_x, key_y = second + LABELS, TOP + ROW * (len({f.case for f in crowd}) + 2)
    title = "Speed over the fastest tuned setting of Open MPI and MPICH"
    parts = [
        f"<title>{title}</title>",
        text(second, 12, title, "middle", "bold"),
        *panel(0, "2 ranks on 2 cores", pair),
        *panel(second, "8 ranks on 2 cores", crowd),
        bar(key_x, key_x + 24, key_y, 1),
        text(key_x + 32, key_y, "Weft from C"),
        dot(key_x + 12, key_y + 20),
        text(key_x + 32, key_y + 20, "Weft from Go"),
        bar(key_x, key_x + 24, key_y + 40, 0.28),
        text(key_x + 32, key_y + 40, "The machine's floor: no library at all"),
    ]
    width, height = 2 * second, max(TOP + ROW * len({f.case for f in pair}), key_y + 56)
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" role="img" font-family="sans-serif" font-size="12" fill="{TEXT}">'
    return "\n".join([head, *parts, "</svg>\n"])
