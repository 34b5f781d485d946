"""A comparison: contenders take turns, and their figures are kept and printed."""

from __future__ import annotations

import argparse
import math
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path

from . import ROOT, WORK, results
from .libraries import Contender
from .results import Figure, Row
from .rounds import Time, play


def arguments(description: str | None, rounds: int, ranks: int | None = 2) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--weft", type=lambda path: Path(path).resolve(), default=ROOT / "build", metavar="PREFIX", help="where Weft is installed"
    )
    parser.add_argument("--rounds", "--runs", type=int, default=rounds, help="0 only compiles")
    parser.add_argument("--results", type=Path, default=WORK / "results.tsv", metavar="FILE", help="add the figures to this file")
    if ranks:
        parser.add_argument("--ranks", type=int, default=ranks)
    return parser


def compare(suite: str, everyone: Sequence[Contender], time: Time, args: argparse.Namespace, steady: bool = True) -> list[Row]:
    """Time the contenders, Weft's first, and add the figures to the results."""
    run, ranks = datetime.now(timezone.utc).isoformat(timespec="milliseconds"), getattr(args, "ranks", 2)
    print(f"# {suite}, {ranks} ranks", flush=True)
    rounds = play(everyone, time, args.rounds, steady)
    if not rounds:
        raise SystemExit
    if steady:
        print("# cache-line hop:", ", ".join(f"{r.hop:.3f} us" if r.hop else "changing" for r in rounds))
    order = {case: k for k, case in enumerate(rounds[0].order)}
    rows = [
        Row(run, suite, ranks, number, played.hop, who.name, who.role, case.name, case.size, value)
        for number, played in enumerate(rounds)
        for who, times in zip(everyone, played.turns)
        for case, value in sorted(times.items(), key=lambda item: order.get(item[0], len(order)))
    ]
    results.append(args.results, rows)
    return rows


def show(rows: Sequence[Row]) -> list[list[Figure]]:
    """Print a line for each case and the means of each face, and return each face's figures."""
    found = results.figures(rows)
    faces = {face: {f.case: f for f in own} for (_, _, face), own in results.by_face(found).items()}
    floors = any(row.role == "floor" for row in rows)

    def line(name: str, size: object, cells: Sequence[str | float]) -> None:
        texts = (cell if isinstance(cell, str) else "-" if math.isnan(cell) else f"{cell:.3f}" for cell in cells)
        print(f"{name:<22}{size:>10}" + "".join(f" {text:>14}" for text in texts))

    first = next(iter(faces))
    line("case", "bytes", ["default us", "tuned us", f"{first} us", *(f"x {face}" for face in faces), *["floor us", "x floor"] * floors])
    for case, f in faces[first].items():
        ratios = [own[case].over_tuned if case in own else math.nan for own in faces.values()]
        line(case.name, case.size, [f.default, f.tuned, f.ours, *ratios, *[f.floor, f.best_over_tuned] * floors])
    for face, own in faces.items():
        over_default, over_tuned = results.mean(f.over_default for f in own.values()), results.mean(f.over_tuned for f in own.values())
        worst = "".join(f"; worst {f.case} {f.over_tuned:.2f}x tuned" for f in results.worst_first(own.values())[:1])
        print(f"{face}: geometric mean {over_default:.2f}x default, {over_tuned:.2f}x tuned{worst}")
    if floors:
        best = faces[first].values()
        over_default, over_tuned = results.mean(f.best_over_default for f in best), results.mean(f.best_over_tuned for f in best)
        print(f"floor: geometric mean {over_default:.2f}x default, {over_tuned:.2f}x tuned")
    return [list(own.values()) for own in faces.values()]
