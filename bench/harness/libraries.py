"""Weft and its peers: how each compiles a benchmark and starts it."""

from __future__ import annotations

import functools
import hashlib
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import BENCH, ROOT, WORK
from .results import Role

ENV = os.environ | {
    "OMPI_CC": "gcc",
    "OSHMEM_CC": "gcc",
    "MPICH_CC": "gcc",
    "UCX_NET_DEVICES": "lo",
    "FI_TCP_IFACE": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


@dataclass(frozen=True)
class Library:
    """One library at one setting."""

    name: str
    role: Role
    tools: str  # the path of each of its programs, with {} for the name
    flags: str = ""  # of its launcher
    env: dict[str, str] = field(default_factory=dict)

    def compile(self, source: str, flags: Sequence[str], compiler: str = "mpicc") -> str:
        path = self.tools.format(compiler)
        return compiled(path, source, *flags, f"-Wl,-rpath,{Path(path).parents[1]}/lib")

    def running(self, ranks: int, *program: str, name: str = "", launcher: str = "mpiexec") -> Contender:
        command = [self.tools.format(launcher), *self.flags.split(), "-n", str(ranks), *program]
        return Contender(name or self.name, self.role, command, self.env)


@dataclass(frozen=True)
class Contender:
    """A command that prints times. Weft's are named after their faces."""

    name: str
    role: Role
    command: list[str]
    env: dict[str, str] = field(default_factory=dict)


def compiled(compiler: str, source: str, *flags: str) -> str:
    """Return the program, which is compiled again only if a source or the compiler is newer."""
    program = WORK / f"{Path(source).stem}-{hashlib.sha256(repr((compiler, source, flags)).encode()).hexdigest()[:12]}"
    inputs = [*BENCH.glob("*.h"), *BENCH.glob("floor/*"), BENCH / "mpibench.c", BENCH / source, Path(compiler)]
    if not program.exists() or any(path.exists() and path.stat().st_mtime > program.stat().st_mtime for path in inputs):
        WORK.mkdir(parents=True, exist_ok=True)
        subprocess.run([compiler, BENCH / source, *flags, "-o", program], env=ENV, check=True)
    return str(program)


def go_program(package: str) -> str:
    program = WORK / Path(package).name
    subprocess.run(["go", "build", "-o", program, f"./{package}"], cwd=ROOT, check=True)
    return str(program)


@functools.cache
def peers_folder() -> str:
    return subprocess.check_output([BENCH / "install-peers"], text=True).strip()


def weft(prefix: Path, flags: str = "") -> Library:
    return Library("weft", "weft", f"{prefix}/bin/{{}}", flags)


def open_mpi(version: int, tuning: str = "", flags: str = "", **env: str) -> Library:
    """Version 5 is conda-forge's, and 4 is Debian's."""
    tools = f"{peers_folder()}/ompi5/bin/{{}}" if version == 5 else "/usr/bin/{}.openmpi"
    name = f"ompi{version}-{tuning}" if tuning else f"ompi{version}"
    return Library(name, "tuned" if tuning else "default", tools, f"--allow-run-as-root --oversubscribe {flags}", env)


def mpich(version: int = 5, flags: str = "-bind-to core", **env: str) -> Library:
    """Version 5 is conda-forge's, and 4 is Debian's."""
    tools = f"{peers_folder()}/mpich5/bin/{{}}" if version == 5 else "/usr/bin/{}.mpich"
    return Library(f"mpich{version}", "default", tools, f"-iface lo {flags}", env)


def shared_memory_peers(ranks: int) -> list[Library]:
    crowded = ranks > len(os.sched_getaffinity(0))
    polite = " --bind-to none --mca mpi_yield_when_idle 1" if crowded else ""
    ucx = "--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any"
    found = [
        open_mpi(5),
        open_mpi(4),
        open_mpi(5, "ucx", ucx + polite, UCX_TLS="posix,sysv,self"),
        open_mpi(5, "sm", "--mca pml ob1 --mca btl self,sm --mca smsc ^cma" + polite),
    ]
    # With more ranks than cores MPICH needs milliseconds for a barrier.
    return found if crowded else [*found, mpich()]


def tcp_peers() -> list[Library]:
    flags = "--mca pml ob1 --mca btl self,tcp"
    over_tcp = mpich(MPIR_CVAR_NOLOCAL="1", MPIR_CVAR_CH4_NETMOD="ofi", FI_PROVIDER="tcp")
    return [open_mpi(5, flags=flags), open_mpi(4, flags=flags), over_tcp]
