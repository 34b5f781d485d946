"""The manual's tables of figures.

A page asks for one between two comments, the first of which says what goes there:

    <!-- figures: summary -->                    the means of every comparison
    <!-- figures: worst -->                      the ten worst ratios
    <!-- figures: startup -->                    every library's start-up time and memory
    <!-- figures: SUITE RANKS [CASE...] -->      a line for each case
    <!-- end of figures -->
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from statistics import median

from . import ROOT, chart, results
from .results import Figure, Row

BLOCK = re.compile(r"(<!-- figures: (.*?) -->\n).*?(<!-- end of figures -->)", re.DOTALL)
TITLES = {
    "core": "Common calls",
    "breadth": "All other messages",
    "local": "Calls that do not communicate",
    "tcp": "Over TCP",
    "windows": "Windows",
    "files": "Files",
    "shmem": "OpenSHMEM",
    "fortran": "Fortran",
    "startup": "Start-up",
}
LIBRARIES = {"mpirun": "Weft", "ompi4": "Open MPI 4.1", "ompi5": "Open MPI 5.0", "mpich5": "MPICH 5.0"}


def table(header: Sequence[str], words: int, lines: Iterable[Sequence[str]]) -> str:
    """The columns after the first few, which hold words, are numbers."""
    rule = ["---"] * words + ["--:"] * (len(header) - words)
    return "\n".join("| " + " | ".join(cells) + " |" for cells in [header, rule, *lines])


def time(value: float) -> str:
    return "" if math.isnan(value) else f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}" if value >= 0.1 else f"{value:.3f}"


def ratio(value: float) -> str:
    return "" if math.isnan(value) else f"{value:,.0f}" if value >= 10 else f"{value:.2f}"


def summary(found: Sequence[Figure]) -> str:
    groups = results.by_face(f for f in found if f.suite != "startup")
    lines, before = [], None
    for (suite, ranks, face), own in sorted(groups.items(), key=lambda item: (list(TITLES).index(item[0][0]), item[0][1])):
        means = results.mean(f.over_default for f in own), results.mean(f.over_tuned for f in own)
        place = ["", ""] if before == (suite, ranks) else [TITLES[suite], str(ranks)]
        lines.append([*place, face, *map(ratio, means), f"{sum(f.over_tuned < 0.95 for f in own)} of {len(own)}"])
        before = suite, ranks
    return table(["Cases", "Ranks", "Face", "Over default", "Over tuned", "Slower by 5%"], 3, lines)


def worst(found: Sequence[Figure], count: int = 10) -> str:
    """A case is listed once, with its worst face."""
    cases: dict[object, Figure] = {}
    for f in results.worst_first(found):
        cases.setdefault((f.suite, f.ranks, f.case), f)
    lines = ([f.case.label(), f.suite, f.face, str(f.ranks), time(f.tuned), time(f.ours), ratio(f.over_tuned)] for f in cases.values())
    return table(["Case", "Suite", "Face", "Ranks", "Tuned, µs", "Weft, µs", "Ratio"], 3, list(lines)[:count])


def cases(found: Sequence[Figure], suite: str, ranks: int, names: Sequence[str]) -> str:
    faces = {face: {f.case: f for f in own} for (s, n, face), own in results.by_face(found).items() if (s, n) == (suite, ranks)}
    faces = {face: own for face, own in faces.items() if "ABI" not in face}
    if not faces:
        return ""
    first = [f for f in next(iter(faces.values())).values() if not names or {f.case.name, str(f.case)} & set(names)]
    columns = {"Default": [time(f.default) for f in first], "Tuned": [time(f.tuned) for f in first]}
    if columns["Default"] == columns["Tuned"]:
        columns = {"Fastest peer": columns["Tuned"]}
    columns |= {face: [time(own[f.case].ours) if f.case in own else "" for f in first] for face, own in faces.items()}
    floors = not math.isnan(first[0].floor)
    if floors:
        columns["Floor"] = [time(f.floor) for f in first]
    columns |= {f"{face}, ratio": [ratio(own[f.case].over_tuned) if f.case in own else "" for f in first] for face, own in faces.items()}
    if floors:
        columns["Floor, ratio"] = [ratio(f.best_over_tuned) for f in first]
    text = table(["Case", *columns], 1, zip((f.case.label() for f in first), *columns.values()))
    if hops := [f"{hop:.2f}" for hop in first[0].hops if hop]:
        text += f"\n\nTimes are in µs. The hop was {', '.join(hops)} µs."
    else:
        text += "\n\nTimes are in µs."
    if floors:
        over_default, over_tuned = results.mean(f.best_over_default for f in first), results.mean(f.best_over_tuned for f in first)
        text += f" The floor's means are {over_default:.2f}x over default and {over_tuned:.2f}x over tuned."
    return text


def startup(rows: Sequence[Row]) -> str:
    own = [row for row in rows if row.suite == "startup"]
    own = [row for row in own if row.run == own[-1].run]
    lines = []
    for name in dict.fromkeys(row.contender for row in own):
        took, resident, proportional = (
            median(row.value for row in own if (row.contender, row.case) == (name, case))
            for case in ("start-and-end", "resident-MB", "proportional-MB")
        )
        library, _, tuning = name.partition("-")
        title = LIBRARIES[library] + (", shared memory only" if tuning else "")
        lines.append([title, f"{took / 1e3:,.0f}", f"{resident:.1f}", f"{proportional:.1f}"])
    return table(["Library", "Start and end, ms", "Resident, MB", "Proportional, MB"], 1, lines) if lines else ""


def publish(rows: Sequence[Row]) -> None:
    """Rewrite every table for which there are results, and the chart."""
    found = results.figures(rows)

    def rewritten(block: re.Match[str]) -> str:
        match block[2].split():
            case ["summary"]:
                text = summary(found)
            case ["worst"]:
                text = worst(found)
            case ["startup"]:
                text = startup(rows)
            case [suite, ranks, *names] if suite in TITLES and ranks.isdigit():
                text = cases(found, suite, int(ranks), names)
            case _:
                raise SystemExit(f"there are no such figures as {block[2]!r}")
        if not text:
            print(f"no results for {block[2]!r}; its table stays")
        return f"{block[1]}{text}\n{block[3]}" if text else block[0]

    for page in ROOT.glob("docs/*.md"):
        if (text := BLOCK.sub(rewritten, page.read_text())) != page.read_text():
            page.write_text(text)
    if core := [f for f in found if f.suite == "core" and f.ranks in (2, 8)]:
        (ROOT / "docs/performance.svg").write_text(chart.draw(core))
