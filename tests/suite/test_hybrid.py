"""--cpu-percent, --gpus, Gaussian's %CPU and %GPUCPU, and where a rank is placed."""

import os

import pytest

WATER = "# HF/6-31G*\n\nwater\n\n0 1\nO 0 0 0.117\nH 0 0.757 -0.467\nH 0 -0.757 -0.467\n"
CPUS = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
SHARES = [
    (["--cpu-percent", 30], [70, 30]),
    (["--cpu-percent", 100], [0, 100]),
    (["--gpus", "0,0"], [50, 50]),
    (["--gpus", "0,0,0", "--cpu-percent", 25], [25, 25, 25, 25]),
]


def percents(summary):
    return [side["percent"] for side in summary["tables"]["sides"]]


@pytest.fixture(params=["nbody", "eri"])
def splitter(request):
    return request.getfixturevalue(request.param)


@pytest.mark.gpu
@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(("options", "expected"), SHARES)
def test_each_side_sums_its_share_of_the_forces(nbody, ranks, options, expected):
    summary = nbody.verified("tiny", "--task", "forces", "--particles", 3001, *options, ranks=ranks)
    sides = summary["tables"]["sides"]
    assert percents(summary) == pytest.approx(expected, abs=0.1)
    assert sum(side["pairs"] for side in sides) == pytest.approx(3001 * 3000)
    assert [side["seconds"] > 0 for side in sides] == [share > 0 for share in expected]


@pytest.mark.gpu
@pytest.mark.parametrize("method", [[], ["--order", 6, "--precision", "mixed"]])
def test_a_shared_cluster_evolves_as_on_one_gpu(nbody, method):
    alone = nbody.verified("tiny", *method)
    shared = nbody.verified("tiny", *method, "--gpus", "0,0", "--cpu-percent", 40)
    assert min(percents(shared)) > 20
    assert shared["values"]["final_kinetic_energy"] == pytest.approx(
        alone["values"]["final_kinetic_energy"], rel=1e-5
    )


@pytest.mark.gpu
@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(("options", "expected"), SHARES)
def test_a_shared_fock_build_gives_the_stored_energy(eri, ranks, options, expected):
    summary = eri.verified("tiny", *options, ranks=ranks)
    assert "stored_total_energy" in {check["name"] for check in summary["checks"]}
    assert [share > 0 for share in percents(summary)] == [share > 0 for share in expected]
    quartets = sum(side["quartets"] for side in summary["tables"]["sides"])
    assert quartets == summary["values"]["quartets"]


@pytest.mark.gpu
def test_auto_verifies_and_a_card_named_twice_counts_once(splitter):
    alone = splitter.verified("tiny", "--cpu-percent", "auto")
    twice = splitter.verified("tiny", "--cpu-percent", "auto", "--gpus", "0,0")
    rank = twice["system"]["ranks"][0]
    assert [side["side"] for side in twice["tables"]["sides"]] == ["gpu 0", "gpu 0", "cpu"]
    assert [card["uuid"] for card in rank["further_gpus"]] == [rank["gpu"]["uuid"]]
    assert twice["limits"]["copy"] == pytest.approx(alone["limits"]["copy"], rel=0.3)


@pytest.mark.gpu
def test_a_card_that_is_not_there_is_refused(splitter):
    assert "no GPU 99" in splitter.refused("tiny", "--gpus", "0,99", status=3)


@pytest.mark.parametrize("options", [["--cpu-percent", 0], ["--cpu-percent", 99.5], ["--gpus", 0]])
def test_a_gpu_share_needs_a_gpu(splitter, options):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    message = splitter.refused("tiny", "--backend", "auto", *options, status=3, environment=hidden)
    assert "for a GPU" in message
    assert "--backend cpu" in splitter.refused("tiny", *options)


@pytest.mark.parametrize("share", ["100", "AUTO"])
def test_the_cpu_alone_does_everything(splitter, share):
    assert "sides" not in splitter.verified("tiny", "--cpu-percent", share)["tables"]


@pytest.mark.parametrize(
    "option", [("--cpu-percent", 101), ("--cpu-percent", "half"), ("--gpus", "0.5"), ("--gpus", -1)]
)
def test_nonsense_is_refused(nbody, option):
    assert option[0][2:] in nbody.refused("tiny", *option)


def test_a_mini_app_that_cannot_split_says_so(tree):
    assert "unknown option" in tree.refused("tiny", "--cpu-percent", 50)


def job(eri, link0, *options):
    (eri.folder / "job.gjf").write_text(link0 + WATER)
    summary = eri.verified("job.gjf", *options)
    return summary, summary["system"]["ranks"][0], " ".join(summary["notes"])


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs, and a system that binds")
def test_the_cpu_line_binds_where_the_cores_exist(eri):
    _, rank, notes = job(eri, f"%CPU={CPUS[1]}\n")
    assert (rank["cpus"], rank["threads"], rank["binding"]) == (str(CPUS[1]), 1, "input")
    assert "without effect" not in notes

    _, rank, notes = job(eri, f"%CPU={CPUS[1]}\n", "--threads", 2)
    assert (rank["threads"], "without effect" in notes) == (2, True)

    _, rank, notes = job(eri, "%CPU=9000-9003\n%GPUCPU=0-7=0-7\n")
    assert rank["binding"] != "input"
    assert "%CPU=9000-9003, %GPUCPU" in notes


@pytest.mark.gpu
def test_the_gpucpu_line_shares_the_build(eri):
    summary, _, _ = job(eri, f"%CPU={CPUS[0]},{CPUS[1]}\n%GPUCPU=0={CPUS[0]}\n")
    assert (summary["parameters"]["gpus"], summary["parameters"]["cpu-percent"]) == ([0], "auto")
    assert [side["side"] for side in summary["tables"]["sides"]] == ["gpu 0", "cpu"]


@pytest.mark.gpu
def test_unbound_ranks_get_cores_of_their_own_near_the_gpu(nbody):
    unbound = {"OMPI_MCA_hwloc_base_binding_policy": "none"}
    ranks = nbody.verified("tiny", "--threads", 1, ranks=2, environment=unbound)["system"]["ranks"]
    assert [rank["binding"] for rank in ranks] == ["near the GPU"] * 2
    assert ranks[0]["cpus"] != ranks[1]["cpus"]
