"""What the comparisons of messaging share: the contenders, the rounds and the results."""

from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
ROOT = BENCH.parent
WORK = ROOT / "build/bench"  # compiled benchmarks, and the results
