"""libassay_pblas.so under unchanged programs: ScaLAPACK's own tester, and a caller of DGEMM."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import BIN, LAUNCH_ENVIRONMENT, MPIEXEC

LIBRARY = BIN.parent / "lib" / "libassay_pblas.so"
TESTERS = [
    *map(Path, os.environ.get("ASSAY_DPB3TST", "").split()),
    *Path("/usr/lib").glob("*/scalapack/openmpi-tests/PBLAS/dpb3tst"),
]
GRIDS = [(2, 2), (1, 1), (1, 3), (4, 1)]

pytestmark = pytest.mark.skipif(not LIBRARY.exists(), reason="libassay_pblas.so is not built")


def preloaded(folder, command, ranks=1, **settings):
    variables = [f"ASSAY_PBLAS_{name.upper()}={value}" for name, value in settings.items()]
    return subprocess.run(
        [
            *[MPIEXEC, "-n", str(ranks)] * (ranks > 1),
            "env",
            f"LD_PRELOAD={LIBRARY}",
            "ASSAY_PBLAS_REPORT=1",
            *variables,
            *command,
        ],
        cwd=folder,
        env={**os.environ, **LAUNCH_ENVIRONMENT, "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )


def calls(done, routine):
    """Taken and passed on, by the first rank."""
    line = re.search(
        rf"rank 0: {routine} +taken on the .PU: (\d+) calls.* on: (\d+) calls", done.stderr
    )
    return int(line[1]), int(line[2])


def input_for_tester(random, problems, beta):
    """Every transpose; and for each matrix its own offsets, blocks, first block and source."""

    def row(values):
        return " ".join(map(str, values))

    def letters(choices, period):
        return row(f"'{choices[k // period % len(choices)]}'" for k in range(problems))

    def numbers(low, high):
        return row(random.integers(low, high, problems))

    lines = ["'Assay'", "'tests'", "'none'", 6, "F", "T", 0, 10, 16.0, 10, len(GRIDS)]
    lines += [*map(row, zip(*GRIDS, strict=True)), "2.0D0", beta, problems]
    lines += [
        letters("N", 1),
        letters("L", 1),
        letters("NT", 1),
        letters("NTC", 2),
        letters("UL", 4),
    ]
    lines += [numbers(1, 30) for _ in "MNK"]
    for _ in "ABC":
        lines += [numbers(40, 50) for _ in "MN"] + [numbers(1, 9) for _ in range(4)]
        lines += [numbers(0, 1) for _ in "RC"] + [numbers(1, 11) for _ in "IJ"]
    routines = ["PDGEMM", "PDSYMM", "PDSYRK", "PDSYR2K", "PDTRMM", "PDTRSM", "PDGEADD", "PDTRADD"]
    lines += [f"{name:8}{'T' if name in ('PDGEMM', 'PDSYRK') else 'F'}" for name in routines]
    return "\n".join(map(str, lines)) + "\n"


@pytest.mark.skipif(not TESTERS, reason="no dpb3tst; install scalapack-mpi-test")
@pytest.mark.parametrize(("beta", "memory"), [(0.0, 1e9), (3.0, 1e9), (3.0, 6000)])
def test_scalapacks_tester_passes_on_our_path(tmp_path, backend, beta, memory):
    problems = 12
    text = input_for_tester(np.random.default_rng(int(beta + memory)), problems, beta)
    (tmp_path / "PDBLAS3TST.dat").write_text(text)
    done = preloaded(tmp_path, [TESTERS[0]], ranks=4, backend=backend, threshold=0, memory=memory)
    assert done.returncode == 0, done.stderr
    for routine in ("pdgemm", "pdsyrk"):
        total = problems * len(GRIDS)
        assert re.search(rf"{routine.upper()} +{total} +{total} +0 +0", done.stdout), done.stdout[
            -2000:
        ]
        taken, passed_on = calls(done, routine)
        assert taken == total
        assert passed_on > 0  # the tester's faulty calls
    assert "*** ERROR ***" not in done.stdout + done.stderr


DGEMM = """
import ctypes, threading
import numpy as np

def check(forms, m, n, k, beta):
    random = np.random.default_rng(m)
    a, b = random.normal(size=(m, k)), random.normal(size=(k, n))
    stored = [np.asfortranarray(x if form in "Nn" else x.T) for x, form in zip((a, b), forms)]
    whole = np.asfortranarray(random.normal(size=(m + 3, n)))
    expected = whole.copy()
    expected[:m] = 2 * np.einsum("ik,kj->ij", a, b) + beta * whole[:m]
    if beta == 0:
        whole[:m] = np.nan
    number = lambda x: ctypes.byref((ctypes.c_int if isinstance(x, int) else ctypes.c_double)(x))
    matrix = lambda x: (ctypes.c_void_p(x.ctypes.data), number(len(x)))
    ctypes.CDLL(None).dgemm_(*(f.encode() for f in forms), *map(number, (m, n, k, 2.0)),
                             *matrix(stored[0]), *matrix(stored[1]), number(beta), *matrix(whole))
    errors.append(abs(whole - expected).max())

errors = []
for forms, beta in [("NN", 0.0), ("tN", 0.5), ("nT", 0.0), ("CT", -1.0)]:
    check(forms, 530, 1100, 600, beta)
threads = [threading.Thread(target=check, args=("NT", 9 + k, 700, 30, 1.0)) for k in range(3)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
assert len(errors) == 7 and all(error < 1e-11 for error in errors), errors
"""


def test_large_dgemms_are_taken_and_small_ones_passed_on(tmp_path, backend):
    done = preloaded(tmp_path, [sys.executable, "-c", DGEMM], backend=backend)
    assert done.returncode == 0, done.stderr
    assert calls(done, "dgemm") == (4, 3)


def test_with_no_gpu_every_call_is_passed_on(tmp_path):
    command = ["CUDA_VISIBLE_DEVICES=", sys.executable, "-c", DGEMM]
    done = preloaded(tmp_path, command)
    assert (done.returncode, calls(done, "dgemm")) == (0, (0, 7))
    assert done.stderr.count("calls go to the original library") == 1
    assert preloaded(tmp_path, command, backend="gpu").returncode == 3
    assert "must be a number" in preloaded(tmp_path, command, threshold="big").stderr
