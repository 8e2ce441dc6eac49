"""No output may replace an input, whatever path leads to it."""

import os
import shutil

import h5py
import pytest
from command_tools import assay, fake
from conftest import ROOT
from nbody_tools import DATA as BODIES

DIMER = ROOT / "tests" / "fft" / "data" / "water_dimer.cube"
TENSOR = ROOT / "tests" / "dense" / "data" / "water_ccpvdz.h5"
MATRIX = "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 -1\n2 2 1\n"


def assert_kept(program, path, *arguments, **options):
    before = path.read_bytes()
    assert "is an input" in program.refused(*arguments, "--overwrite", **options)
    assert path.read_bytes() == before


@pytest.mark.parametrize("option", ["--output", "--snapshot"])
@pytest.mark.parametrize(
    ("read", "written"),
    [
        ("in.txt", "in.txt"),
        ("in.txt", "sub/../in.txt"),
        ("in.txt", "here/in.txt"),
        ("soft.txt", "in.txt"),
        ("in.txt", "soft.txt"),
        ("in.txt", "hard.txt"),
    ],
)
def test_by_any_path(nbody, option, read, written):
    path = nbody.folder / "in.txt"
    shutil.copy(BODIES / "figure8.txt", path)
    (nbody.folder / "sub").mkdir()
    (nbody.folder / "here").symlink_to(".")
    (nbody.folder / "soft.txt").symlink_to("in.txt")
    os.link(path, nbody.folder / "hard.txt")
    assert_kept(nbody, path, read, option, written, ranks=1 + (read != written))


@pytest.mark.parametrize(
    ("app", "name", "content", "arguments"),
    [
        ("tree", "in.txt", BODIES / "figure8.txt", ["in.txt", "--snapshot"]),
        ("nbody", "run.ini", "particles = 9", ["run.ini", "--output"]),
        ("stencil", "w.txt", "1 1 .5 .5 .5", ["tiny", "--wells", "w.txt", "--output"]),
        ("fft", "in.cube", DIMER, ["in.cube", "--potential"]),
        ("dense", "t.h5", TENSOR, ["t.h5", "--output"]),
        ("sparse", "h", MATRIX, ["--hamiltonian", "h", "--electrons", 2, "--output"]),
        ("eri", "b.gbs", "H 0\nSTO-3G\n****\n", ["job.gjf", "--output"]),
    ],
    ids=["particles", "case", "wells", "cube", "tensor", "matrix", "included-basis"],
)
def test_every_kind_of_input(request, app, name, content, arguments):
    program = request.getfixturevalue(app)
    path = program.folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content.read_bytes())
    (program.folder / "job.gjf").write_text("# gen\n\nt\n\n0 1\nH 0 0 0\nH 0 0 1\n\n@b.gbs\n")
    assert_kept(program, path, *arguments, name)


def test_a_file_that_an_hdf5_input_links_to(dense):
    shutil.copy(TENSOR, dense.folder / "data.h5")
    with h5py.File(dense.folder / "links.h5", "w") as file:
        for name in ("B", "eps_occ", "eps_virt"):
            file[name] = h5py.ExternalLink("data.h5", name)
    assert_kept(dense, dense.folder / "data.h5", "links.h5", "--output", "data.h5")


@pytest.mark.parametrize(
    "command",
    [
        ["report", "new", "--output"],
        ["report", "new/a.h5", "--output"],
        ["compare", "old", "new", "--csv"],
        ["compare", "old", "new", "--junit"],
        ["pack", "new", "--output"],
    ],
    ids=" ".join,
)
def test_the_assay_command_keeps_its_inputs(tmp_path, command):
    fake(tmp_path / "old" / "a.h5")
    result = fake(tmp_path / "new" / "a.h5", night=1)
    before = result.read_bytes()
    outcome = assay(tmp_path, *command, "old/../new/a.h5", "--overwrite")
    assert (outcome.status, "is an input" in outcome.stderr) == (2, True)
    assert result.read_bytes() == before


def test_a_report_may_replace_the_last_one_beside_its_results(tmp_path):
    fake(tmp_path / "new" / "a.h5")
    (tmp_path / "new" / "page.html").touch()
    assert assay(tmp_path, "report", "new", "--output", "new/page.html", "--overwrite").status == 0
