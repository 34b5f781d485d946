"""The file of results, with a row for each figure of each round, and the ratios that follow from it."""

from __future__ import annotations

import csv
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean, median
from typing import Literal, NamedTuple, cast

Role = Literal["weft", "default", "tuned", "floor"]
CAP = 10  # so that one case, such as a linear match against a hashed one, cannot carry a mean


class Case(NamedTuple):
    name: str
    size: int

    def __str__(self) -> str:
        return f"{self.name}:{self.size}" if self.size else self.name

    def label(self) -> str:
        unit, name = next((unit, name) for unit, name in [(1 << 20, "MiB"), (1 << 10, "KiB"), (1, "B")] if self.size % unit == 0)
        return f"{self.name} {self.size // unit:,} {name}" if self.size else self.name


class Row(NamedTuple):
    run: str  # when the comparison began
    suite: str
    ranks: int
    round: int
    hop: float  # microseconds for a cache line to cross, or 0 if that was not held steady
    contender: str
    role: Role
    case: str
    size: int
    value: float  # microseconds, unless the case's name has another unit


def append(path: Path, rows: Iterable[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", newline="") as file:
        writer = csv.writer(file, "excel-tab", lineterminator="\n")
        if not file.tell():
            writer.writerow(Row._fields)
        writer.writerows(rows)


def read(path: Path) -> list[Row]:
    if not path.exists():
        raise SystemExit(f"there is no {path}; `make bench` writes it")
    with path.open(newline="") as file:
        header, *lines = csv.reader(file, "excel-tab")
    if tuple(header) != Row._fields:
        raise SystemExit(f"{path} is not a file of results")
    return [
        Row(run, suite, int(ranks), int(number), float(hop), who, cast(Role, role), case, int(size), float(value))
        for run, suite, ranks, number, hop, who, role, case, size, value in lines
    ]


class Figure(NamedTuple):
    """One case through one face. Each number is a median over the rounds, and NaN if there is none."""

    suite: str
    ranks: int
    face: str
    case: Case
    default: float  # the fastest peer as installed
    tuned: float  # the fastest at any setting
    ours: float
    floor: float
    over_default: float
    over_tuned: float
    best_over_default: float  # what a library on the floor would reach
    best_over_tuned: float
    hops: tuple[float, ...]


def figures(rows: Sequence[Row]) -> list[Figure]:
    """Compare within each round. The last run that timed a case through a face stands for it."""
    others: dict[tuple[str, int, Case], list[Row]] = defaultdict(list)
    ours: dict[tuple[str, int, str, Case], list[Row]] = defaultdict(list)
    for row in rows:
        case = Case(row.case, row.size)
        (ours[row.suite, row.ranks, row.contender, case] if row.role == "weft" else others[row.run, row.round, case]).append(row)
    found = []
    for (suite, ranks, face, case), own in ours.items():
        own = [row for row in own if row.run == own[-1].run]
        rounds = []
        for row in own:
            beside = others[row.run, row.round, case]
            default, tuned, floor = (
                min((other.value for other in beside if other.role in roles), default=math.nan)
                for roles in (["default"], ["default", "tuned"], ["floor"])
            )
            ratios = (peer / time for time in (row.value, floor) for peer in (default, tuned))
            rounds.append((default, tuned, row.value, floor, *ratios))
        medians = [median([v for v in column if not math.isnan(v)] or [math.nan]) for column in zip(*rounds)]
        found.append(Figure._make([suite, ranks, face, case, *medians, tuple(row.hop for row in own)]))
    return found


def mean(ratios: Iterable[float]) -> float:
    known = [min(ratio, CAP) for ratio in ratios if not math.isnan(ratio)]
    return geometric_mean(known) if known else math.nan


def worst_first(found: Iterable[Figure]) -> list[Figure]:
    return sorted((f for f in found if not math.isnan(f.over_tuned)), key=lambda f: f.over_tuned)


def by_face(found: Iterable[Figure]) -> dict[tuple[str, int, str], list[Figure]]:
    groups: dict[tuple[str, int, str], list[Figure]] = defaultdict(list)
    for figure in found:
        groups[figure.suite, figure.ranks, figure.face].append(figure)
    return groups
