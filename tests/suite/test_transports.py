"""Every case verifies through every transport, and one that cannot work says so by name."""

import ctypes.util

import pytest
from conftest import BIN, ROOT, STAND_IN, slow

APPS = sorted(path.name for path in (ROOT / "miniapps").iterdir())
ONCE = ["--repeat", 1, "--warmup", 0]
# NCCL refuses two ranks on one card, unless each takes the other for another host.
AS_SEVERAL_HOSTS = """#!/bin/sh
export NCCL_HOSTID=rank${OMPI_COMM_WORLD_RANK:-$PMI_RANK} NCCL_SOCKET_IFNAME=lo
exec "%s" "$@"
"""


def needs_cuda():
    if "#define ASSAY_SYCL 1" in (BIN.parent / "share" / "assay" / "build_info.h").read_text():
        pytest.skip("SYCL has only the staged transport")


def through_nccl(program):
    needs_cuda()
    if ctypes.util.find_library("nccl") is None:
        pytest.skip("NCCL is not installed")
    script = program.folder / "as-several-hosts"
    script.write_text(AS_SEVERAL_HOSTS % program.path)
    script.chmod(0o755)
    program.path = script


@pytest.mark.parametrize("app", APPS)
@pytest.mark.parametrize(("transport", "ranks"), [("ipc", 3), slow("ipc", 2), slow("staged", 3)])
def test_the_tiny_case(request, backend, app, transport, ranks):
    if backend == "gpu" and transport == "ipc":
        needs_cuda()
    program = request.getfixturevalue(app)
    summary = program.verified("tiny", "--transport", transport, ranks=ranks)
    assert summary["system"]["transport"] == transport


@pytest.mark.gpu
@pytest.mark.parametrize("app", APPS)
@pytest.mark.parametrize("case", ["tiny", "small"])
@pytest.mark.parametrize("ranks", [2, 3])
def test_nccl(request, app, case, ranks):
    program = request.getfixturevalue(app)
    through_nccl(program)
    summary = program.verified(case, *ONCE, "--transport", "nccl", ranks=ranks)
    assert summary["system"]["transport"] == "nccl"


def test_auto_records_its_choice_and_device_mpi_off_stages(fft, backend):
    chosen = fft.verified("tiny", ranks=2)["system"]["transport"]
    assert chosen in (
        ["mpi"]
        if backend == "cpu"
        else ["staged"]
        if STAND_IN
        else ["nccl", "ipc", "mpi", "staged"]
    )
    assert fft.verified("tiny", "--device-mpi", "off", ranks=2)["system"]["transport"] == "staged"
    assert "--transport" in fft.refused("tiny", "--device-mpi", "off", "--transport", "ipc")


def test_a_transport_that_cannot_be_had_is_named(fft):
    message = fft.refused("tiny", "--transport", "nccl", ranks=2, status=3)
    assert "the nccl transport: it needs an NVIDIA or AMD GPU" in message


@pytest.mark.parametrize("transport", ["ipc", "mpi", "staged"])
def test_a_message_that_never_comes_ends_the_job_and_names_the_transport(fft, transport):
    preload = {"LD_PRELOAD": str(BIN.parent / "tests" / "liblost_messages.so")}
    options = ["--transport", transport, "--transport-timeout", 1]
    outcome = fft.run("tiny", *options, ranks=2, environment=preload)
    assert outcome.status == 3
    assert f"the {transport} transport: an operation has not ended in 1 s" in outcome.stderr
