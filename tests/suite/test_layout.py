"""Every mini-app has the one skeleton, and includes point one way; see docs/design.md."""

import re

import pytest
from conftest import ROOT

SOURCE_SUFFIXES = {".c", ".cpp", ".h", ".cu", ".cuh", ".inc"}
APPS = sorted(path.name for path in (ROOT / "miniapps").iterdir())
# The folders of its own mini-app that each part may include.
MAY_INCLUDE = {
    "main.c": {"tasks", "method", "kernels", "input"},
    "tasks": {"tasks", "method", "kernels", "input", "verify"},
    "library": {"library", "method", "kernels"},
    "verify": {"verify", "method", "kernels", "input"},
    "method": {"method", "kernels", "input"},
    "input": {"input", "method", "kernels"},
    "kernels": {"kernels"},
}
each_app = pytest.mark.parametrize("app", APPS)


def sources_under(folder):
    return sorted(path for path in folder.rglob("*") if path.suffix in SOURCE_SUFFIXES)


def includes_of(path):
    return re.findall(r'#include [<"](.+)[>"]', path.read_text())


def code_of(path):
    return re.sub(r'/\*.*?\*/|"(\\.|[^"\n])*"', "", path.read_text(), flags=re.DOTALL)


def parts_of(app):
    """Each source file, with the part of the skeleton that it is in."""
    folder = ROOT / "miniapps" / app
    return [(path, path.relative_to(folder).parts[0]) for path in sources_under(folder)]


def names_in(paths, pattern):
    return {(path.name, name) for path in paths for name in re.findall(pattern, code_of(path))}


@each_app
def test_the_skeleton(app):
    parts = {part for _, part in parts_of(app)}
    # The kernels and the checks of assay-limits are in common/, since every run measures limits.
    required = {"main.c", "tasks", "method", *(["kernels", "verify"] if app != "limits" else [])}
    assert required <= parts <= set(MAY_INCLUDE)
    assert (ROOT / "tests" / app).is_dir()


@each_app
def test_includes_point_one_way(app):
    for path, part in parts_of(app):
        for included in re.findall(r'#include "(.+)"', path.read_text()):
            if not (ROOT / "common" / included).exists() and included != "build_info.h":
                owner, folder, *_ = included.split("/")
                assert (owner, folder in MAY_INCLUDE[part]) == (app, True), (path, included)


@each_app
def test_only_the_tasks_know_the_harness(app):
    others = [path for path, part in parts_of(app) if part not in ("main.c", "tasks")]
    assert [p for p in others if any(name.startswith("harness/") for name in includes_of(p))] == []
    assert names_in(others, r"\b(Job|Workload)\b") == set()


@each_app
def test_a_method_never_ends_the_program(app):
    methods = [path for path, part in parts_of(app) if part in ("method", "kernels")]
    assert names_in(methods, r"\b(exit|abort|team_abort)\(") == set()


@each_app
def test_mini_apps_communicate_only_through_the_parallel_layer(app):
    assert names_in([path for path, _ in parts_of(app)], r"\b(MPI_[A-Z][a-z_]+)\(") == set()


@each_app
def test_each_method_file_opens_with_a_comment(app):
    methods = [path for path, part in parts_of(app) if part == "method" and path.suffix == ".c"]
    assert [path.name for path in methods if not path.read_text().startswith("/* ")] == []


def test_common_includes_no_mini_app_and_no_include_climbs():
    for path in sources_under(ROOT / "common") + sources_under(ROOT / "miniapps"):
        assert not [name for name in includes_of(path) if ".." in name], path
    for path in sources_under(ROOT / "common"):
        assert not [name for name in includes_of(path) if (ROOT / "miniapps" / name).exists()], path


def test_only_the_device_layer_names_a_gpu_runtime():
    everything = sources_under(ROOT / "common") + sources_under(ROOT / "miniapps")
    vendor = re.compile(r"cuda|cublas|cub/|thrust/|nvtx|cooperative_groups|hip|rocprim|sycl|oneapi")
    folders = {path.parent for path in everything if any(map(vendor.match, includes_of(path)))}
    assert folders == {ROOT / "common" / "gpu"}
