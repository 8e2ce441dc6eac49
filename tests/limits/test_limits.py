"""assay-limits, its cache and its doctor. unit/test_doctor.c tests the findings."""

import json
import os

import pytest
from conftest import Program

LIMITS = ["copy", "fp64_fma", "fp32_fma", "dgemm"]


@pytest.mark.parametrize(
    ("ranks", "options"), [(1, ["--variant", "plain"]), (2, []), (3, ["--device-mpi", "off"])]
)
def test_every_probe_runs_and_is_checked(limits, backend, ranks, options):
    summary = limits.verified("tiny", *options, ranks=ranks)
    probes = [*LIMITS, "launch_latency"]
    probes += ["host_to_device", "device_to_host"] if backend == "gpu" else []
    probes += ["mpi_latency", "mpi_bandwidth"] if ranks > 1 else []
    assert {check["name"] for check in summary["checks"]} == {*probes, "repetitions"}
    for name in probes:
        each = summary["values"][f"{name}_by_rank"] if ranks > 1 else [summary["values"][name]]
        assert len(each) == ranks
        assert summary["values"][name] == (max if "latency" in name else min)(each) > 0
    assert not (limits.folder / "cache" / "assay").exists()


def test_the_links_are_measured_through_every_transport(limits, backend):
    options = ["--task", "links", "--message-mib", 1, "--repeat", 2]
    summary = limits.verified(*options, ranks=3)
    names = {check["name"] for check in summary["checks"]} - {"repetitions"}
    assert names >= ({"ipc", "mpi", "staged"} if backend == "cpu" else {"staged"})
    assert len(names) + sum("cannot use the" in note for note in summary["notes"]) == 4
    pairs = summary["tables"]["pair_bandwidths"]
    assert [row["ranks"] for row in pairs] == ["0 and 1", "0 and 2", "1 and 2"]
    for name in names:
        assert summary["values"][f"{name}_slowest_pair"] == min(row[name] for row in pairs) > 0
        assert min(summary["values"][f"{name}_{each}"] for each in ("allreduce", "alltoall")) > 0
    faulty = limits.run(*options, "--transport", "staged", "--inject-fault", "--json", ranks=2)
    assert (faulty.status, faulty.failed_checks) == (1, {"staged"})
    assert "two ranks" in limits.refused(*options)


def test_limits_are_measured_once_and_refreshed_by_assay_limits(limits, backend):
    nbody = Program("nbody", limits.folder, limits.folder / "cache", backend)
    first = nbody.verified("tiny")["limits"]
    assert nbody.verified("tiny")["limits"] == first

    refreshed = limits.verified("--repeat", 1)["limits"]
    assert refreshed != first
    assert nbody.verified("tiny")["limits"] == refreshed

    (entry,) = (limits.folder / "cache" / "assay").iterdir()
    entry.write_text('{"copy": "cut sho')
    assert nbody.verified("tiny")["limits"]["copy"] == json.loads(entry.read_text())["copy"]


def test_limits_from_a_busy_machine_are_measured_again_when_a_run_beats_them(limits, backend):
    nbody = Program("nbody", limits.folder, limits.folder / "cache", backend)
    nbody.verified("tiny")
    (entry,) = (limits.folder / "cache" / "assay").iterdir()
    true = json.loads(entry.read_text())
    entry.write_text(json.dumps({**true, **{name: true[name] / 100 for name in LIMITS}}))

    summary = nbody.verified("--task", "forces", "--particles", 20000, "--repeat", 1)
    assert any("measured again" in note for note in summary["notes"])
    stored = json.loads(entry.read_text())
    for name in LIMITS:
        assert summary["limits"][name] == stored[name] > true[name] / 10
    assert max(phase.get("fraction", 0) for phase in summary["phases"]) < 3

    # What is left after measuring again does not bring on another try.
    entry.write_text(json.dumps({**stored, "fp64_fma": true["fp64_fma"] / 100, "excess": 1e4}))
    summary = nbody.verified("--task", "forces", "--particles", 20000, "--repeat", 1)
    assert not any("measured again" in note for note in summary["notes"])


@pytest.mark.slow
def test_each_layout_of_ranks_has_its_own_limits(limits):
    nbody = Program("nbody", limits.folder, limits.folder / "cache", "cpu")
    alone = nbody.verified("tiny")["system"]["ranks"]
    shared = nbody.verified("tiny", ranks=2)["system"]["ranks"]
    assert len({rank["limits"]["fp64_fma"] for rank in alone + shared}) == 3


def test_unbound_ranks_divide_the_cores(limits):
    limits.environment.pop("OMP_NUM_THREADS", None)
    unbound = {"OMPI_MCA_hwloc_base_binding_policy": "none"}
    outcome = limits.run("--doctor", "--json", ranks=3, environment=unbound)
    assert sum(rank["threads"] for rank in outcome.summary["ranks"]) <= max(3, os.cpu_count())


def test_the_doctor_examines_this_machine(limits, backend):
    outcome = limits.run("--doctor", "--json", ranks=2)
    levels = {finding["topic"]: finding["level"] for finding in outcome.summary["findings"]}
    assert (outcome.status, levels["hdf5"]) == (0, "ok")
    assert not list(limits.folder.glob("assay-*"))
    if backend == "gpu":
        uuids = {rank["gpu"]["uuid"] for rank in outcome.summary["ranks"]}
        assert levels["probe"] == "ok"
        assert levels["sharing"] == ("warning" if len(uuids) == 1 else "ok")


def test_the_doctor_fails_if_a_wanted_gpu_is_missing(limits):
    outcome = limits.run("--doctor", "--backend", "gpu", environment={"CUDA_VISIBLE_DEVICES": ""})
    assert outcome.status == 3
    assert "fix:" in outcome.stdout
