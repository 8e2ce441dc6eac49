"""Runs the built programs as a user would. ASSAY_BIN and ASSAY_MPIEXEC say where they are."""

import functools
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from made_up_limits import copy_to_other_layouts

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("ASSAY_BIN", ROOT / "build" / "bin"))
CACHE = BIN.parent / "test-cache" / socket.gethostname()
MPIEXEC = os.environ.get("ASSAY_MPIEXEC", "mpiexec")
# In a SYCL build, this makes the CPU run the GPU's kernels.
STAND_IN = os.environ.get("ONEAPI_DEVICE_SELECTOR") == "opencl:cpu"

LAUNCH_ENVIRONMENT = {
    # The programs see to this themselves, but mpirun does not; see docs/install.md.
    "LD_BIND_NOW": "1",
    # Let Open MPI 4 and 5 start more ranks than there are cores, and run in a container as root.
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    # One node needs no fabric, and Open MPI 5's ofi transport sleeps a second at every start.
    "OMPI_MCA_btl": "^ofi,openib,uct",
    "OMPI_MCA_pml": "ob1",
    # Tests share the cores, so OpenBLAS's idle threads must not spin.
    "OPENBLAS_THREAD_TIMEOUT": "4",
}


def pytest_sessionstart(session):
    """Runs once before any worker. The cache is kept with the build, for each host."""
    if hasattr(session.config, "workerinput") or CACHE.exists():
        return
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder) / "cache"
        programs = sorted(path.name.removeprefix("assay-") for path in BIN.glob("assay-*"))
        for name in [name for name in programs if name != "limits"][:1]:
            Program(name, folder, cache, "cpu").verified("tiny")
            copy_to_other_layouts(cache / "assay")
            shutil.copytree(cache, CACHE)


def pytest_addoption(parser):
    parser.addoption("--app", help="run only this mini-app's folder, and its part of tests/suite")


def pytest_collection_modifyitems(config, items):
    app = config.getoption("--app")

    def belongs(item):
        words = re.split(r"\W", item.name.partition("[")[2])
        in_suite = item.path.parent.name == "suite" and app in (*words, *item.fixturenames)
        return in_suite or item.path.parent.name == app

    if app:
        config.hook.pytest_deselected(items=[item for item in items if not belongs(item)])
        items[:] = filter(belongs, items)


def slow(*values, when=True):
    """Parameters that scripts/test leaves out on the CPU, unless it is given --slow."""
    return pytest.param(*values, marks=[pytest.mark.slow] * when)


def seeds(count):
    """The seeds of a property test. The second half is slow."""
    return [slow(seed, when=seed >= count / 2) for seed in range(count)]


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def summary(self):
        return json.loads(self.stdout, parse_constant=refuse_constant)

    @property
    def failed_checks(self):
        return {check["name"] for check in self.summary["checks"] if not check["passed"]}


class Program:
    """One mini-app, on one back end, in a folder of its own."""

    def __init__(self, name, folder, cache, backend):
        self.path = BIN / f"assay-{name}"
        self.folder = folder
        self.backend = backend
        self.environment = {**os.environ, **LAUNCH_ENVIRONMENT, "XDG_CACHE_HOME": str(cache)}
        if not self.path.exists():
            pytest.skip(f"{self.path.name} is not built")

    def command(self, *arguments, ranks=1):
        launcher = [MPIEXEC, "-n", str(ranks)] if ranks > 1 else []
        return [*launcher, str(self.path), "--backend", self.backend, *map(str, arguments)]

    def run(self, *arguments, ranks=1, environment=None, **options):
        done = subprocess.run(
            self.command(*arguments, ranks=ranks),
            cwd=self.folder,
            env={**self.environment, **(environment or {})},
            capture_output=True,
            text=True,
            errors="replace",
            stdin=subprocess.DEVNULL,
            timeout=1200 if STAND_IN else 300,
            **options,
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    def verified(self, *arguments, **options):
        """The summary of a run that must pass."""
        outcome = self.run(*arguments, "--json", **options)
        assert outcome.status == 0, outcome.stderr + outcome.stdout[:6000]
        assert outcome.summary["verified"]
        assert not [note for note in outcome.summary["notes"] if "more than the planned" in note]
        return outcome.summary

    def refused(self, *arguments, status=2, **options):
        """The message of a run that must stop with one error."""
        outcome = self.run(*arguments, **options)
        errors = [line for line in outcome.stderr.splitlines() if ": error: " in line]
        assert (outcome.status, len(errors)) == (status, 1), outcome.stderr
        return errors[0]


@functools.cache
def why_no_gpu():
    """None where there is a card, even one that does not work: that must fail, not skip."""
    program = next(BIN.glob("assay-*"))
    command = [program, "tiny", "--dry-run", "--json"]
    environment = {**os.environ, **LAUNCH_ENVIRONMENT}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return None if json.loads(done.stdout)["backend"] == "gpu" else "no GPU, or built without CUDA"


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def backend(request):
    return request.param


@pytest.fixture(scope="session", autouse=True)
def mpi_scratch(tmp_path_factory):
    """One for each worker: an Open MPI 4 job that ends removes the folder that others start in."""
    folder = tmp_path_factory.mktemp("mpi")
    os.environ.update(OMPI_MCA_orte_tmpdir_base=str(folder))
    return folder


@pytest.fixture(autouse=True)
def quick_start(request, monkeypatch):
    """hwloc's search for devices is a third of a short run, and only a GPU's placement needs it."""
    if backend_of(request) == "cpu":
        monkeypatch.setenv("HWLOC_COMPONENTS", "-pci,-linuxio,-x86")
        monkeypatch.setenv("HWLOC_PLUGINS_PATH", os.devnull)


@pytest.fixture(autouse=True)
def skip_without_gpu(request):
    if request.node.get_closest_marker("gpu") and why_no_gpu():
        pytest.skip(why_no_gpu())
    if request.node.get_closest_marker("card") and backend_of(request) == "gpu" and STAND_IN:
        pytest.skip("it needs a real GPU, and the CPU is standing in for one")


def backend_of(request):
    """Tests that take neither the `backend` fixture nor the gpu mark run on the CPU."""
    return "gpu" if request.node.get_closest_marker("gpu") else "cpu"


def program_fixture(name):
    @pytest.fixture(name=name)
    def fixture(request, tmp_path):
        return Program(name, tmp_path, CACHE, backend_of(request))

    return fixture


nbody, stencil, sparse, eri, fft, dense, tree = map(
    program_fixture, ["nbody", "stencil", "sparse", "eri", "fft", "dense", "tree"]
)


@pytest.fixture
def limits(request, tmp_path):
    return Program("limits", tmp_path, tmp_path / "cache", backend_of(request))
