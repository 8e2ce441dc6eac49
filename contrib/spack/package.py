"""A recipe for Spack 1.0. UNTESTED: Spack has never read it. See docs/install.md."""

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Assay(CMakePackage, CudaPackage):
    """Verified MPI+CUDA mini-apps for comparing and checking machines."""

    # Assay has no address to download from, so build a checkout with `spack dev-build`.
    has_code = False
    license("BSD-3-Clause")
    version("develop")

    variant("tests", default=False, description="Build the unit tests")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")
    for library in ["mpi@3:", "hdf5@1.10.7: +mpi", "blas", "lapack", "scalapack", "hwloc"]:
        depends_on(library)
    depends_on("fftw@3: +openmp")
    depends_on("jansson@2.13:")
    depends_on("cuda@12:", when="+cuda")
    depends_on("cmocka", when="+tests")
    depends_on("python@3.10:", type="run")
    for package in ["h5py", "jinja2", "matplotlib", "numpy", "scipy"]:
        depends_on(f"py-{package}", type="run")
    conflicts("cuda_arch=none", when="+cuda", msg="name the cards, as in cuda_arch=90")

    def cmake_args(self) -> list[str]:
        spec = self.spec
        arguments = [
            self.define_from_variant("ASSAY_CUDA", "cuda"),
            self.define_from_variant("ASSAY_TESTS", "tests"),
            # Spack's compiler wrapper names the CPU.
            self.define("ASSAY_CPU_TARGET", ""),
            self.define("ASSAY_SCALAPACK", spec["scalapack"].libs.joined(";")),
        ]
        if spec.satisfies("+cuda"):
            arguments.append(self.define_from_variant("CMAKE_CUDA_ARCHITECTURES", "cuda_arch"))
        return arguments
