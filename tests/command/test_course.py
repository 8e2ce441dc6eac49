"""assay exercise, as a student and as a lecturer."""

import configparser
import csv
import json
import os
import sys

import pytest
from assay.course.checking import gpu_is_free
from command_tools import assay
from conftest import BIN, ROOT, slow, why_no_gpu


def described(path):
    parser = configparser.ConfigParser()
    parser.read(path)
    return parser["exercise"]


EXERCISES = {path.parent.name: described(path) for path in ROOT.glob("course/*/exercise.ini")}
ON_GPU = sorted(name for name, about in EXERCISES.items() if about.get("backend") == "gpu")
MARKS = {
    **{name: [pytest.mark.slow] for name in EXERCISES if name != "vectors"},
    **{name: [pytest.mark.gpu] for name in ON_GPU},
    "race": [pytest.mark.alone],
}
EACH = [pytest.param(name, marks=MARKS.get(name, [])) for name in sorted(EXERCISES)]
COPY = "for (int64_t i = 0; i < count; i++) to[i] = from[i];"


def start(folder, name, **options):
    """The student's file."""
    if not (BIN / f"assay-{EXERCISES[name]['app']}").exists():
        pytest.skip("its mini-app is not built")
    assert assay(folder.parent, "exercise", "start", name, folder, **options).status == 0
    return next(path for path in folder.glob(f"{name}.*") if path.suffix != ".md")


def answer_roofline(folder, code, **options):
    file = start(folder, "roofline", **options)
    file.write_text(file.read_text().replace("    /* TODO", f"{code}\n/* TODO"))


@pytest.mark.parametrize("name", EACH)
def test_the_skeleton_fails_and_the_solution_passes(tmp_path, name):
    if name == "race" and len(os.sched_getaffinity(0)) < 2:
        pytest.skip("a race needs two cores to show")
    toolchain = json.loads((BIN.parent / "share" / "assay" / "toolchain.json").read_text())
    if name in ON_GPU and not toolchain["cuda"]:
        pytest.skip("the GPU exercises need a build with CUDA")
    file = start(tmp_path, name)
    untouched = assay(tmp_path, "exercise", "check", ".")
    assert (untouched.status, untouched.stdout.splitlines()[0]) == (1, f"{name}: wrong")
    assert " at " in untouched.stdout

    file.write_text((ROOT / EXERCISES[name]["file"]).read_text())
    solved = assay(tmp_path, "exercise", "check", ".")
    assert solved.status == 0, solved.stdout + solved.stderr
    assert "times the model's speed" in solved.stdout or name in ON_GPU


@pytest.mark.parametrize("name", [slow(name, when=name != "occupancy") for name in ON_GPU])
def test_without_a_gpu_a_skeleton_builds_and_is_not_passed(tmp_path, name):
    if why_no_gpu() is None:
        pytest.skip("there is a GPU")
    start(tmp_path, name)
    outcome = assay(tmp_path, "exercise", "check", ".")
    assert outcome.status == 3
    assert "it builds, but" in outcome.stdout or "with CUDA" in outcome.stderr


def test_the_list_is_in_order_and_covers_the_suite(tmp_path):
    rows = [line.split() for line in assay(tmp_path, "exercise", "list").stdout.splitlines()]
    assert [int(row[1]) for row in rows] == list(range(1, len(EXERCISES) + 1))
    assert {row[0] for row in rows} == set(EXERCISES)
    assert {row[3] for row in rows} == {path.name for path in ROOT.glob("miniapps/*")}
    assert 2 * len(ON_GPU) <= len(rows)


@pytest.mark.parametrize("name", sorted(EXERCISES))
def test_a_page_has_every_part(name):
    page = (ROOT / "course" / name / "README.md").read_text()
    for part in ["Goal", "Background", "Steps", "Questions", "Hints", "What to expect"]:
        assert f"\n## {part}\n" in page


def test_start_keeps_a_students_work(tmp_path):
    file = start(tmp_path, "vectors")
    file.write_text("mine")
    (tmp_path / "vectors.md").unlink()
    assert assay(tmp_path, "exercise", "start", "vectors", ".").status == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_class_is_graded_whatever_it_hands_in(tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    greedy = "void *malloc(size_t); static char *volatile all; all = malloc(7e9); all[0] = 1;"
    answers = {
        "right": (f'int puts(const char *); puts("{{"); {COPY}', "right"),
        "=cmd|x": (COPY.replace("i = 0", "i = 1"), "wrong"),
        "crash": ("*(volatile int *)8 = 1;", "crashed"),
        "hang": ("for (volatile int going = 1; going;) {}", "too slow"),
        "quits": ("void _exit(int); _exit(0);", "crashed"),
        "greedy": (greedy + COPY, "crashed"),
        "typo": ("fro (;;)", "does not build"),
    }
    for student, (code, _) in answers.items():
        answer_roofline(work / student, code)
    start(work / "empty", "roofline").write_text("")
    (work / "absent").mkdir()

    outcome = assay(tmp_path, "exercise", "grade", work, "--time-limit", 6, "--memory-limit", 6)
    assert outcome.status == 0
    assert "runs the students' code" in outcome.stderr
    with (tmp_path / "grades.csv").open() as file:
        rows = {row["submission"]: row for row in csv.DictReader(file)}
    expected = {name.replace("=", "'="): verdict for name, (_, verdict) in answers.items()}
    expected |= {"empty": "does not build", "absent": "missing"}
    assert {name: row["verdict"] for name, row in rows.items()} == expected
    assert [name for name, row in rows.items() if row["speed"]] == ["right"]
    assert "element 0 " in rows["'=cmd|x"]["detail"]
    assert "roofline.c:" in rows["typo"]["detail"]
    assert assay(tmp_path, "exercise", "grade", work).status == 2


def test_an_export_has_no_solution_and_checks_on_its_own(tmp_path):
    assert assay(tmp_path, "exercise", "export", "made").status == 0
    out = (tmp_path / "made").rename(tmp_path / "moved")
    texts = {path.read_bytes() for path in (out / "share").rglob("*") if path.is_file()}
    texts |= {path.read_bytes() for path in out.glob("exercises/*/*")}
    assert [
        name for name, about in EXERCISES.items() if (ROOT / about["file"]).read_bytes() in texts
    ] == []
    assert len(list(out.glob("exercises/*/*.md"))) == len(EXERCISES)

    own = {"program": out / "bin" / "assay", "ASSAY_PYTHON": sys.executable}
    answer_roofline(tmp_path / "mine", COPY, **own)
    assert assay(tmp_path, "exercise", "check", "mine", **own).status == 0
    handout = assay(out, "exercise", "check", "exercises/07-precision", **own)
    assert handout.stdout.startswith("precision: wrong\n")


@pytest.mark.parametrize(
    ("processes", "load", "free"), [("", "0", True), ("4711", "0", False), ("", "35", False)]
)
def test_a_gpu_in_use_gives_no_grade(tmp_path, monkeypatch, processes, load, free):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not gpu_is_free("GPU-1", after_a_run=False)
    tool = tmp_path / "nvidia-smi"
    tool.write_text(f'#!/bin/sh\ncase "$2" in *apps*) echo {processes};; *) echo {load};; esac\n')
    tool.chmod(0o755)
    assert gpu_is_free("GPU-1", after_a_run=False) == free
