"""How the tests start the programs."""

import os
import platform
import subprocess

import pytest
from conftest import MPIEXEC


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="reads the trace of glibc's loader")
@pytest.mark.parametrize("ranks", [1, 2])
def test_no_library_is_bound_lazily(nbody, tmp_path, ranks):
    trace = {"LD_DEBUG": "reloc", "LD_DEBUG_OUTPUT": str(tmp_path / "loader")}
    assert nbody.run("tiny", "--dry-run", ranks=ranks, environment=trace).status == 0
    lines = [line for path in tmp_path.glob("loader.*") for line in path.read_text().splitlines()]
    assert any("relocation processing" in line and "libmpi" in line for line in lines)
    assert [line for line in lines if line.endswith("(lazy)")] == []


@pytest.mark.parametrize("ranks", [1, 2])
def test_open_mpi_works_in_this_workers_own_folder(nbody, mpi_scratch, ranks):
    if b"OpenRTE" not in subprocess.run([MPIEXEC, "--version"], capture_output=True).stdout:
        pytest.skip("the launcher is not Open MPI 4's")
    os.utime(mpi_scratch, (0, 0))
    assert nbody.run("tiny", "--dry-run", ranks=ranks).status == 0
    assert mpi_scratch.stat().st_mtime > 0
