"""Running a benchmark once, with a bound on the time of each case."""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .libraries import ENV, Contender
from .results import Case

START_SECONDS = 40
LINE = re.compile(r" *([\w-]+)(?:\t\d+\t(\d+))?\s+(\d*\.\d+)((?:\t[\d.]+)*)\n")  # name, perhaps ranks and bytes, time, hops


class Sample(NamedTuple):
    case: Case
    value: float
    hops: tuple[float, ...] = ()  # before and after, if the program measured them


@dataclass
class Timer:
    """Runs contenders, of which Weft comes first, so that it is known which cases there are."""

    cases: Sequence[str] = ()
    patience: float = 8  # seconds for one case
    microseconds: float = 1  # in the unit that the program prints
    resumable: bool = True  # the program takes cases as name:bytes
    hops: bool = False  # have the program measure them
    known: dict[Case, None] = field(default_factory=dict)
    failed: dict[str, set[Case]] = field(default_factory=dict)

    def __call__(self, who: Contender, only: Sequence[Case] = ()) -> list[Sample]:
        """A peer that crashes or stalls in a case has no figure for it, and goes on with the next."""
        samples: list[Sample] = []
        failed = self.failed.setdefault(who.name, set())
        left = [case for case in only or self.known if case not in failed]
        names = [str(case) for case in left] if self.resumable and (only or failed) else self.cases
        while problem := self.attempt(who, names, samples):
            if who.role in ("weft", "floor"):
                sys.exit(f"{' '.join(who.command)} failed after {len(samples)} cases: {problem}")
            if samples and samples[-1].case in left:
                left = left[left.index(samples[-1].case) + 1 :]
            print(f"# {who.name} failed in {left[0] if left else 'ending'}: {problem.splitlines()[0]}", flush=True)
            if not self.resumable or len(left) < 2 or len(failed) > 8:
                break
            failed.add(left.pop(0))
            names = [str(case) for case in left]
        if not samples and not only:
            sys.exit(f"{' '.join(who.command)} timed nothing. {problem}")
        if who.role == "weft":
            self.known |= dict.fromkeys(sample.case for sample in samples)
        return samples

    def attempt(self, who: Contender, names: Sequence[str], samples: list[Sample]) -> str:
        """Add to samples, and return what went wrong."""
        with tempfile.TemporaryFile("w+", errors="replace") as errors, tempfile.NamedTemporaryFile(dir="/dev/shm") as line:
            line.truncate(64)
            env = ENV | who.env | ({"MPIBENCH_HOP": line.name} if self.hops else {})
            with subprocess.Popen([*who.command, *names], env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, text=True) as job:
                watchdog = Watchdog(job, START_SECONDS + self.patience)
                for found in filter(None, map(LINE.fullmatch, job.stdout or ())):
                    watchdog.extend(self.patience)
                    name, size, time, hops = found.groups()
                    samples.append(Sample(Case(name, int(size or 0)), float(time) * self.microseconds, tuple(map(float, hops.split()))))
            watchdog.extend(None)
            errors.seek(0)
            if watchdog.bitten:
                return f"it took over {self.patience:g} s"
            return f"status {job.returncode}\n{errors.read()[-2000:]}" if job.returncode else ""


class Watchdog:
    """Ends a job whose time is up. Its thread sleeps, so that it takes no turn from a rank."""

    def __init__(self, job: subprocess.Popen[str], seconds: float) -> None:
        self.job, self.bitten = job, False
        self.timer: threading.Timer | None = None
        self.extend(seconds)

    def extend(self, seconds: float | None) -> None:
        if self.timer:
            self.timer.cancel()
        if seconds:
            self.timer = threading.Timer(seconds, self.bite)
            self.timer.daemon = True
            self.timer.start()

    def bite(self) -> None:
        self.bitten = True
        self.job.terminate()
        try:
            self.job.wait(5)
        except subprocess.TimeoutExpired:
            self.job.kill()
