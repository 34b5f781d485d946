"""Running a benchmark once, with a bound on the time of each case."""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from .libraries import ENV, Contender
from .results import Case

Times = dict[Case, float]
START_SECONDS = 40
LINE = re.compile(r" *([\w-]+)(?:\t\d+\t(\d+))?\s+(\d*\.\d+)\n")  # name, perhaps ranks and bytes, time


@dataclass
class Timer:
    """Runs contenders, of which Weft comes first, so that it is known which cases there are."""

    cases: Sequence[str] = ()
    patience: float = 8  # seconds for one case
    microseconds: float = 1  # in the unit that the program prints
    resumable: bool = True  # the program takes the names of cases
    known: Times = field(default_factory=dict)
    failed: dict[str, set[Case]] = field(default_factory=dict)

    def __call__(self, who: Contender) -> Times:
        """A peer that crashes or stalls in a case has no figure for it, and goes on with the next."""
        times: Times = {}
        failed = self.failed.setdefault(who.name, set())
        cases = [str(case) for case in self.known if case not in failed] if failed else self.cases
        while problem := self.attempt(who, cases, times):
            if who.role in ("weft", "floor"):
                sys.exit(f"{' '.join(who.command)} failed after {len(times)} cases: {problem}")
            last = max((k for k, case in enumerate(self.known) if case in times), default=-1)
            left = [case for case in list(self.known)[last + 1 :] if case not in failed]
            print(f"# {who.name} failed in {left[0] if left else 'ending'}: {problem.splitlines()[0]}", flush=True)
            if not self.resumable or len(left) < 2 or len(failed) > 8:
                break
            failed.add(left[0])
            cases = [str(case) for case in left[1:]]
        if not times:
            sys.exit(f"{' '.join(who.command)} timed nothing. {problem}")
        if who.role == "weft":
            self.known |= times
        return times

    def attempt(self, who: Contender, cases: Sequence[str], times: Times) -> str:
        """Add to times, where the least of a repeated case counts. Return what went wrong."""
        with (
            tempfile.TemporaryFile("w+", errors="replace") as errors,
            subprocess.Popen(
                [*who.command, *cases], env=ENV | who.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, text=True
            ) as job,
        ):
            assert job.stdout
            watchdog = Watchdog(job, START_SECONDS + self.patience)
            for line in job.stdout:
                if found := LINE.fullmatch(line):
                    watchdog.extend(self.patience)
                    case, time = Case(found[1], int(found[2] or 0)), float(found[3]) * self.microseconds
                    times[case] = min(time, times.get(case, time))
            job.wait()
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
