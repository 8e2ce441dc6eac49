"""assay score and pack, and the hashes of the source behind them."""

import io
import json
import shutil
import subprocess
import tarfile

import pytest
from command_tools import SOURCE, assay, fake, unverified
from conftest import ROOT

TENDER = "[tender]\nreference-size = 2\n[a medium]\nweight = 3\n[B Medium]\nceiling = 9\n"


@pytest.fixture
def bid(tmp_path):
    """It is 2 and 8 times as fast as the reference, on 4 GPUs in place of 1."""
    for app, seconds in {"a": 2, "b": 8}.items():
        fake(tmp_path / "ref" / f"{app}.h5", seconds, app=app)
        fake(tmp_path / "bid" / f"{app}.h5", 1, app=app, gpus=4)
    (tmp_path / "t.ini").write_text(TENDER)
    return lambda *options: assay(tmp_path, "score", "bid", "--reference", "ref", *options)


def test_the_score_is_a_weighted_geometric_mean_of_seconds(bid, tmp_path):
    assert "Score: 4.000 (base)" in bid().stdout
    scored = bid("--tender", "t.ini", "--offered", 100, "--json").summary
    assert scored["score"] == pytest.approx((2**3 * 8) ** 0.25)
    assert scored["throughput"] == pytest.approx(scored["score"] * 25 / 2)
    assert [line["reference_joules"] for line in scored["cases"]] == [1000, 4000]

    for night, seconds in [(1, 0.1), (2, 4)]:
        fake(
            tmp_path / "bid" / f"a{night}.h5",
            seconds,
            night,
            "a",
            gpus=4,
            source={**SOURCE, "kernels": "k1"},
        )
    assert "Score: 4.000 (optimised)" in bid().stdout


def test_a_cpu_that_stood_in_for_a_gpu_is_neither_scored_nor_compared(bid, tmp_path):
    def stand_in(summary):
        summary["system"]["ranks"][0]["gpu"]["stand_in"] = True

    fake(tmp_path / "bid" / "a.h5", 1, app="a", change=stand_in)
    for outcome in [
        bid(),
        assay(tmp_path, "score", "ref", "--reference", "bid"),
        assay(tmp_path, "compare", "ref", "bid"),
        assay(tmp_path, "compare", "bid/a.h5", "ref/a.h5"),
    ]:
        assert outcome.status == 2
        assert "stood in for a GPU" in outcome.stdout + outcome.stderr
        assert "Score: " not in outcome.stdout


def test_every_card_of_a_rank_counts_once(bid, tmp_path):
    def two_more_cards(summary):
        rank = summary["system"]["ranks"][0]
        rank["further_gpus"] = [{**rank["gpu"], "uuid": uuid} for uuid in ["x", "y", "y"]]

    for app in "ab":
        fake(tmp_path / "bid" / f"{app}.h5", 1, app=app, change=two_more_cards)
    scored = bid("--tender", "t.ini", "--offered", 99, "--json").summary
    assert scored["throughput"] == pytest.approx(scored["score"] * 33 / 2)


@pytest.mark.parametrize(
    ("changes", "status", "expected"),
    [
        ({"app": "c"}, 2, "b medium is missing"),
        ({"change": unverified}, 1, "is unverified"),
        ({"change": lambda s: s["parameters"].update({"inject-fault": True})}, 1, "injected fault"),
        ({"change": lambda s: s["case_info"].update(frozen=False)}, 2, "custom case"),
        ({"change": lambda s: s["case_info"].update(hash="0")}, 2, "version of that case"),
        ({"change": lambda s: s["parameters"].update(repeat=1)}, 2, "repetitions"),
        ({"source": {**SOURCE, "fixed": "f1"}}, 2, "changed harness"),
        ({"source": None}, 2, "hashes of its source"),
        ({"seconds": 10}, 4, "over its ceiling"),
    ],
    ids=range(9),
)
def test_refusals(bid, tmp_path, changes, status, expected):
    fake(tmp_path / "bid" / "b.h5", **{"app": "b", **changes})
    done = bid("--tender", "t.ini")
    assert (done.status, done.stdout) == (status, "")
    assert expected in done.stderr


def test_copies_of_a_run_are_one_run(bid, tmp_path):
    (tmp_path / "t.ini").write_text("[tender]\nruns = 2\n[a medium]\n")
    shutil.copy(tmp_path / "bid" / "a.h5", tmp_path / "bid" / "again.h5")
    assert "has 1 different runs" in bid("--tender", "t.ini").stderr


@pytest.fixture
def source(tmp_path):
    for folder in ("cmake", "common", "inputs", "miniapps"):
        shutil.copytree(ROOT / folder, tmp_path / "source" / folder)
    return tmp_path / "source"


def hashes(source):
    names = {"SOURCE": source, "OUTPUT": source / "r.c", "MANIFEST": source / "m.json"}
    subprocess.run(
        [
            "cmake",
            *(f"-D{k}={v}" for k, v in names.items()),
            "-P",
            ROOT / "cmake" / "SourceHashes.cmake",
        ],
        check=True,
    )
    return json.loads(names["MANIFEST"].read_text())["apps"]


def test_each_file_is_hashed_with_its_kind(source):
    before = hashes(source)
    for path, kind, everywhere in [
        ("miniapps/nbody/kernels/gpu/new.cu", "kernels", False),
        ("miniapps/nbody/method/integrator.c", "kernels", False),
        ("miniapps/nbody/tasks/evolve.c", "fixed", False),
        ("miniapps/limits/method/link_probes.c", "fixed", False),
        ("miniapps/nbody/verify/reference.c", "fixed", False),
        ("common/optimisable.txt", "fixed", True),
        ("inputs/nbody/medium.ini", "fixed", False),
        ("common/verify/check.c", "fixed", True),
        ("common/gpu/tensor.cuh", "kernels", True),
    ]:
        with (source / path).open("a") as file:
            file.write("\n")
        after = hashes(source)
        changed = {
            (app, part)
            for app in after
            for part in after[app]
            if after[app][part] != before[app][part]
        }
        assert changed == {(app, kind) for app in (after if everywhere else [path.split("/")[1]])}
        before = after


def test_a_real_run_is_packed_with_its_diff_and_scored(tmp_path, source):
    (tmp_path / "t.ini").write_text("[tender]\nruns = 2\n[nbody tiny]\n")
    (source / "miniapps" / "nbody" / "kernels" / "pair.inc").write_text("the buyer's\n")
    assert (
        assay(tmp_path, "run", "--tender", "t.ini", "--backend", "cpu", "--output", "bid").status
        == 0
    )
    assert assay(tmp_path, "pack", "bid", "--base", source).status == 0
    assert "exists" in assay(tmp_path, "pack", "bid", "--base", source).stderr
    score = ["score", "submission.tar.gz", "--reference", "bid", "--tender", "t.ini"]
    assert "Score: 1.000 (base)" in assay(tmp_path, *score).stdout

    with tarfile.open(tmp_path / "submission.tar.gz") as archive:
        members = {member.name: archive.extractfile(member).read() for member in archive}
    assert b"\n-the buyer's\n" in members["source.diff"]
    for extra, expected in [
        ("source.diff", "checksums do not hold for source.diff"),
        ("../out", "not a plain file"),
    ]:
        with tarfile.open(tmp_path / "submission.tar.gz", "w:gz") as archive:
            for name, content in {**members, extra: b""}.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
        assert expected in assay(tmp_path, *score).stderr

    fake(tmp_path / "bid" / "foreign.h5")
    assert "not from this build" in assay(tmp_path, "pack", "bid", "--overwrite").stderr
