"""scripts/run: what it chooses, what it prints, and what it says when it cannot install."""

import shutil
import subprocess
import sys

import pytest
from conftest import BIN, ROOT
from run_suite import choose_case

CARD = {"usable": True, "fp32_per_fp64": 2, "free_bytes": 79e9}


@pytest.mark.parametrize(
    ("gpu", "case"),
    [
        (CARD, "medium"),
        ({**CARD, "fp32_per_fp64": 64}, "small"),
        ({**CARD, "free_bytes": 16e9}, "small"),
        ({**CARD, "usable": False}, "small"),
        (None, "small"),
    ],
)
def test_medium_needs_a_data_centre_gpu_with_room(gpu, case):
    assert choose_case({"ranks": [{"gpu": gpu}]}) == case


def run_suite(nbody, case):
    script = ROOT / "scripts" / "run_suite.py"
    options = ["--bin", BIN, "--case", case, "--backend", nbody.backend, "--output", nbody.folder]
    return subprocess.run(
        [sys.executable, script, *options], env=nbody.environment, capture_output=True, text=True
    )


def test_the_suite_prints_one_table(nbody, backend):
    done = run_suite(nbody, "tiny")
    assert done.returncode == 0, done.stderr
    programs = len(list(BIN.glob("assay-*")))
    assert done.stdout.count(" verified ") == len(list(nbody.folder.glob("*/*.h5"))) == programs
    assert "pair/s" in done.stdout


def test_a_failure_shows_in_the_table_and_the_status(nbody):
    done = run_suite(nbody, "no-such-case")
    assert done.returncode == 2
    assert "BAD INPUT" in done.stdout


def test_with_no_way_to_install_it_names_what_is_missing(tmp_path):
    for tool in ["bash", "cat", "dirname", "id", "uname"]:
        (tmp_path / tool).symlink_to(shutil.which(tool))
    done = subprocess.run(
        [ROOT / "scripts" / "run"], env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert done.returncode == 3
    for advice in ["cmake", "libhdf5-openmpi-dev", "module", "environment.yml"]:
        assert advice in done.stderr
