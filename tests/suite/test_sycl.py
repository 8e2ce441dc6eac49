"""The CPU stands in for a GPU: it runs the real kernels, and its results say what it is."""

import pytest
from command_tools import assay
from conftest import BIN, ROOT, STAND_IN

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not STAND_IN, reason="it needs the SYCL CPU device; see scripts/test-sycl"),
]


@pytest.mark.parametrize("app", sorted(path.name for path in (ROOT / "miniapps").iterdir()))
def test_a_fault_that_is_planted_in_a_kernel_fails_the_tiny_case(request, app):
    program = request.getfixturevalue(app)
    program.verified("tiny")
    program.path = BIN.parent / "planted" / program.path.name
    outcome = program.run("tiny", "--json")
    assert outcome.status == 1, outcome.stderr
    assert outcome.failed_checks


def test_the_result_says_so_and_is_not_scored(fft, tmp_path):
    summary = fft.verified("tiny", "--output", "run.h5")
    gpu = summary["system"]["ranks"][0]["gpu"]
    assert (gpu["stand_in"], gpu["api"], gpu["warp_size"]) == (True, "SYCL", 32)
    assert gpu["model"].startswith("CPU standing in for a GPU")
    assert any("standing in" in note for note in summary["notes"])
    scored = assay(tmp_path, "score", "run.h5", "--reference", "run.h5")
    assert scored.status == 2
    assert "stood in for a GPU" in scored.stderr


def test_the_cpu_never_stands_in_unasked(fft):
    del fft.environment["ONEAPI_DEVICE_SELECTOR"]
    outcome = fft.run("tiny", "--json")
    assert outcome.status == 3 or not outcome.summary["system"]["ranks"][0]["gpu"]["stand_in"]
