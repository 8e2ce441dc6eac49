"""How the tests start the programs."""

import platform

import pytest


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="reads the trace of glibc's loader")
@pytest.mark.parametrize("ranks", [1, 2])
def test_no_library_is_bound_lazily(nbody, tmp_path, ranks):
    trace = {"LD_DEBUG": "reloc", "LD_DEBUG_OUTPUT": str(tmp_path / "loader")}
    assert nbody.run("tiny", "--dry-run", ranks=ranks, environment=trace).status == 0
    lines = [line for path in tmp_path.glob("loader.*") for line in path.read_text().splitlines()]
    assert any("relocation processing" in line and "libmpi" in line for line in lines)
    assert [line for line in lines if line.endswith("(lazy)")] == []
