from spack_repo.builtin.build_systems.makefile import MakefilePackage

from spack.package import (
    EnvironmentModifications,
    ModuleChangePropagator,
    Spec,
    depends_on,
    find_libraries,
    provides,
    requires,
    variant,
    version,
)


class Weft(MakefilePackage):
    """MPI, OpenSHMEM and an InfiniBand subnet manager."""

    homepage = "https://github.com/weft/weft"
    git = "https://github.com/weft/weft.git"

    version("main", branch="main")
    variant("verbs", default=True, description="RDMA and the subnet manager, through rdma-core")

    provides("mpi@:5.0")
    requires("platform=linux")
    depends_on("c", type="build")
    depends_on("fortran", type="build")
    depends_on("go@1.26:", type="build")
    depends_on("rdma-core", when="+verbs", type="run")

    @property
    def install_targets(self) -> list[str]:
        return ["install", f"PREFIX={self.prefix}"]

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        if self.spec.satisfies("+verbs"):  # Weft loads these when it first needs them
            # Its spec's libs would look for a librdma-core, and there is none.
            verbs = find_libraries("libibverbs", root=self.spec["rdma-core"].prefix, recursive=True)
            for directory in verbs.directories:
                env.prepend_path("LD_LIBRARY_PATH", directory)

    def setup_dependent_package(self, module: ModuleChangePropagator, dependent_spec: Spec) -> None:
        self.spec.mpicc = self.prefix.bin.mpicc
        self.spec.mpicxx = self.prefix.bin.mpicxx
        self.spec.mpifc = self.spec.mpif77 = self.prefix.bin.mpifort
