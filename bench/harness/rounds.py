"""Rounds in which every contender meets the same machine.

On a virtual machine the time for a cache line to cross between the cores, the hop, changes
fivefold whenever the host moves them. A figure counts for a round only if the round's hop
held before and after it. A round is put aside while another hop holds.
"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .jobs import Sample
from .libraries import Contender, compiled
from .results import Case

Time = Callable[[Contender, Sequence[Case]], list[Sample]]  # runs some cases, or all if none is named


@dataclass
class Round:
    hop: float  # or 0, if any will do
    turns: list[dict[Case, float]] = field(default_factory=list)  # each contender's least time for each case
    owed: list[Case] = field(default_factory=list)  # what the last of them must run again
    order: list[Case] = field(default_factory=list)  # of the first contender's cases

    def admits(self, *hops: float) -> bool:
        return not self.hop or all(self.hop / 1.7 < hop < self.hop * 1.7 for hop in hops)

    def complete(self, everyone: Sequence[Contender]) -> bool:
        return len(self.turns) == len(everyone) and not self.owed

    def take_turn(self, everyone: Sequence[Contender], time: Time, probe: Callable[[], float]) -> None:
        if not self.owed:
            self.turns.append({})
        samples = time(everyone[len(self.turns) - 1], self.owed)
        self.order = self.order or [sample.case for sample in samples]
        times, after = self.turns[-1], probe()
        spoiled = {case for case, _, hops in samples if not self.admits(*hops or [after])}
        for case, value, _ in samples:
            if case not in spoiled:
                times[case] = min(value, times.get(case, value))
        self.owed = list(dict.fromkeys(sample.case for sample in samples if sample.case in spoiled))


def play(everyone: Sequence[Contender], time: Time, wanted: int, steady: bool) -> list[Round]:
    """Return fewer rounds than wanted if the hop keeps changing, and at worst one that ignores it."""
    program = compiled("gcc", "hop.c", "-O2", "-pthread")

    def probe() -> float:
        return float(subprocess.check_output(program)) if steady else 0

    os.sync()  # or the kernel writes what was just compiled during the first turn
    rounds: list[Round] = []
    for _ in range(3 * wanted * len(everyone)):
        hop = probe()
        current = next((r for r in rounds if not r.complete(everyone) and r.admits(hop)), None)
        if not current:
            rounds.append(current := Round(hop))
        current.take_turn(everyone, time, probe)
        if sum(r.complete(everyone) for r in rounds) == wanted:
            break
    if rounds and not any(r.complete(everyone) for r in rounds):
        furthest = max(rounds, key=lambda r: len(r.turns))
        furthest.hop = 0
        while not furthest.complete(everyone):
            furthest.take_turn(everyone, time, probe)
    return [r for r in rounds if r.complete(everyone)]
