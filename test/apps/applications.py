"""Ready-built applications, and how to run each on Weft and on its own MPI."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "inputs"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
PEERS = Path(os.environ.get("WEFT_PEERS", CACHE / "weft-peers"))
SCALAPACK = Path("/usr/lib") / sysconfig.get_config_var("MULTIARCH") / "scalapack"
ENV = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
PEER_ENV = ENV | {
    "UCX_NET_DEVICES": "lo",
    "FI_TCP_IFACE": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


class Failure(Exception):
    """An application gave a wrong result, or none."""


class TooSlow(Failure):
    """An application did not end in time."""


@dataclass
class Application:
    """One program, as built for one MPI."""

    name: str
    abi: str
    launcher: Path  # its own
    command: list[str]
    # Checks the output and the directory, and returns the numbers to compare.
    results: Callable[[str, Path], list[float]]
    prepare: Callable[[Path, int], None] = lambda directory, ranks: None
    loads_late: bool = False
    ranks: int = 4
    variables: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.name} ({self.abi})"

    def launch(self, weft: Path | None, ranks: int) -> list[str]:
        if weft:
            start = [str(weft / "bin/mpirun"), *(["--abi", self.abi] if self.loads_late else [])]
        else:
            start = [str(self.launcher), *(["--allow-run-as-root", "--oversubscribe"] if self.abi == "openmpi" else [])]
        return [*start, "-n", str(ranks), *self.command]

    def run(self, weft: Path | None, ranks: int, limit: float) -> tuple[list[float], float]:
        """Runs on Weft, or with None on its own MPI. Returns its numbers and its wall time."""
        with tempfile.TemporaryDirectory() as name:
            self.prepare(Path(name), ranks)
            began = time.perf_counter()
            job = subprocess.Popen(
                self.launch(weft, ranks), cwd=name, env=(ENV if weft else PEER_ENV) | self.variables, text=True, errors="replace",
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            )  # fmt: skip
            try:
                # In one pipe, Open MPI's launcher would put a line of one stream inside one of the other.
                output = "\n".join(job.communicate(timeout=limit))
            except subprocess.TimeoutExpired:
                job.send_signal(signal.SIGTERM)
                job.communicate()
                raise TooSlow(f"no end after {limit:g} s") from None
            seconds = time.perf_counter() - began
            if job.returncode:
                raise Failure(f"exit status {job.returncode}\n{output[-2000:]}")
            if alarms := re.findall(r"(?m)^weft: .*", output):
                raise Failure("\n".join(alarms))
            numbers = self.results(output, Path(name))
            if not numbers:
                raise Failure(f"no results\n{output[-2000:]}")
            return numbers, seconds


def numbers_in(pattern: str, text: str) -> list[float]:
    return [float(word) for line in re.findall(pattern, text, re.MULTILINE) for word in line.split()]


def debian(abi: str) -> Path:
    return Path(f"/usr/bin/mpirun.{abi}")


def python(name: str, script: str, abi: str, environment: str = "") -> Application:
    programs = PEERS / (environment or f"apps-{abi}") / "bin"
    command = [str(programs / "python"), str(INPUTS / script)]
    return Application(name, abi, programs / "mpiexec", command, lambda output, _: numbers_in("^result (.*)", output), loads_late=True)


def netpipe(abi: str) -> Application:
    def results(output: str, _: Path) -> list[float]:
        if "failed" in output:
            raise Failure(output)
        return numbers_in(r"(\d+) bytes .*Integrity check passed", output)

    program = {"mpich": "NPmpich2", "openmpi": "NPopenmpi"}[abi]
    return Application("NetPIPE", abi, debian(abi), [program, "-i", "-n", "50", "-u", "4194304"], results, ranks=2)


def grid(ranks: int) -> tuple[int, int]:
    rows = max(n for n in range(1, ranks + 1) if ranks % n == 0 and n * n <= ranks)
    return rows, ranks // rows


def hpcc(order: int) -> Application:
    def prepare(directory: Path, ranks: int) -> None:
        text = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
        for label, value in zip(("Ns", "Ps", "Qs"), (order, *grid(ranks)), strict=True):
            text = re.sub(rf"(?m)^\d+(?= +{label}$)", str(value), text)
        (directory / "hpccinf.txt").write_text(text)

    def results(_: str, directory: Path) -> list[float]:
        text = (directory / "hpccoutf.txt").read_text()
        if "\nSuccess=1" not in text or "FAILED" in text or numbers_in("^MPIFFT_maxErr=(.*)", text)[0] > 1e-12:
            raise Failure(text[-3000:])
        return numbers_in(r"^(?:CommWorldProcs|HPL_[ABX]norm[I1]|PTRANS_residual|MPIRandomAccess(?:_LCG)?_Errors)=(.*)", text)

    return Application("HPCC", "openmpi", debian("openmpi"), ["hpcc"], results, prepare)


def lammps() -> Application:
    command = ["lmp", "-log", "none", "-in", str(INPUTS / "melt.lmp")]
    return Application("LAMMPS melt", "openmpi", debian("openmpi"), command, lambda output, _: numbers_in(r"^ +\d+(?: +-?[\d.]+){4}", output))


def scalapack_counts(output: str, _: Path) -> list[float]:
    """The residuals are themselves rounding errors, so what must agree is each test's verdict."""
    failed = numbers_in(r"(\d+) tests completed and failed", output) + numbers_in(r"^ +\| +P\w+ +\d+ +\d+ +(\d+) +\d+", output)
    if any(failed) or re.search(r"(?m)^Failed|\d +FAILED", output):
        raise Failure("\n".join(re.findall(r"(?mi)^.*failed.*", output)))
    counts = numbers_in(r"(\d+) tests (?:completed|skipped)", output)
    counts += numbers_in(r"^ +\| +P\w+ +(\d+ +\d+ +\d+ +\d+)", output)  # the PBLAS
    verdicts = [len(re.findall(word, output, re.IGNORECASE)) for word in (r"\bpassed\b", r"\bfailed\b", r"\bok\b")]
    return counts + verdicts if counts or any(verdicts) else []


def scalapack(program: Path, abi: str) -> Application:
    variables = {"LD_PRELOAD": "./unset.so"} if re.fullmatch(r"x[sd](lu|llt)|.*evr", program.name) else {}

    def prepare(directory: Path, _: int) -> None:
        if variables:
            subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", directory / "unset.so", INPUTS / "scalapack_unset.c"], check=True)
        for data in program.parent.glob("*.dat"):
            (directory / data.name).symlink_to(data)

    return Application(f"ScaLAPACK {program.name}", abi, debian(abi), [str(program)], scalapack_counts, prepare, variables=variables)


def scalapack_suite(abi: str) -> list[Application]:
    """The programs that the package lists for CTest."""
    top = SCALAPACK / f"{abi}-tests"
    listed = [(d, re.findall(r"(?m)^add_test\((\w+)", (d / "CTestTestfile.cmake").read_text())) for d in (top, top / "PBLAS")]
    return [scalapack(directory / name, abi) for directory, names in listed for name in names]


def scalapack_lu(abi: str) -> Application:
    """One larger factorization, on a grid of all the ranks."""

    def prepare(directory: Path, ranks: int) -> None:
        rows, columns = grid(ranks)
        lines = ["'LU'", "'MPI'", "'LU.out'", 6, 1, 500, 500, 1, 32, 1, 1, 1, 1, 1, rows, columns, 1.0, "F"]
        (directory / "LU.dat").write_text("".join(f"{line}\n" for line in lines))

    def results(output: str, directory: Path) -> list[float]:
        # The program skips a matrix that does not fit its fixed memory.
        return scalapack_counts(output, directory) if "PASSED" in output else []

    return Application("ScaLAPACK LU", abi, debian(abi), [str(SCALAPACK / f"{abi}-tests/xdlu")], results, prepare)


def main_set() -> list[Application]:
    both = "mpich", "openmpi"
    scripts = ("mpi4py", "messages.py"), ("h5py", "hdf5.py"), ("PETSc with MUMPS", "poisson.py")
    return [
        *(python(name, script, abi) for name, script in scripts for abi in both),
        *map(scalapack_lu, both),
        *map(netpipe, both),
        hpcc(500),
        lammps(),
    ]
