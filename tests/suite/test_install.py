"""An installation that has been moved, and what is built against it; and the packages."""

import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest
from command_tools import assay, environment
from conftest import BIN, CACHE, MPIEXEC, ROOT

BUILD = BIN.parent
NO_COMPRESSION = "CPACK_DEBIAN_COMPRESSION_TYPE=none"
pytestmark = pytest.mark.xdist_group("install")


def run(*command, folder=None):
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=environment(ASSAY_PYTHON=sys.executable),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def without_the_checkout(*command, folder):
    """In a mount namespace where the checkout and the build are empty, and there is no network."""
    apart = ["unshare", "--map-root-user", "--mount", "--net"]
    if not shutil.which("ip") or subprocess.run([*apart, "true"], capture_output=True).returncode:
        pytest.skip("needs namespaces, and ip")
    hide = """
        ip link set lo up
        keep=$(mktemp -d -p .); mount --bind "$1" "$keep"
        mount -t tmpfs none "$2"; mount -t tmpfs none "$3"
        mkdir -p "$1"; mount --bind "$keep" "$1"
        shift 3; exec "$@"
    """
    return run(*apart, "sh", "-ec", hide, "sh", sys.prefix, BUILD, ROOT, *command, folder=folder)


def files_under(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_it_runs_the_suite_without_the_checkout_and_changes_nothing(prefix, tmp_path):
    before = files_under(prefix)
    shutil.copytree(CACHE, tmp_path / "cache")
    script = f""". {prefix}/share/assay/env.sh; export XDG_CACHE_HOME=$PWD/cache
        assay run --case tiny --backend cpu --output out; assay report out
        assay exercise start tree-walk mine; assay exercise check mine || true"""
    output = without_the_checkout("bash", "-ec", script, folder=tmp_path)
    assert len(list(tmp_path.glob("out/*.h5"))) == len(list(BIN.glob("assay-*")))
    assert "tree-walk: wrong" in output
    assert files_under(prefix) == before


def test_the_module_file_finds_the_prefix(prefix):
    if not os.path.exists("/usr/share/modules/init/bash"):
        pytest.skip("Environment Modules is not installed")
    script = (
        f". /usr/share/modules/init/bash; module use {prefix}/share/modulefiles; module load assay"
    )
    assert run("bash", "-c", f"{script}; command -v assay").strip() == str(prefix / "bin" / "assay")


def test_a_mini_app_outside_the_tree_is_built_and_picked_up(prefix, tmp_path):
    source = shutil.copytree(prefix / "share" / "assay" / "examples" / "triad", tmp_path / "triad")
    with (source / "CMakeLists.txt").open("a") as file:
        file.write("assay_add_program(alone STATIC SOURCES triad.c CASES cases)\n")
    run("cmake", "-S", source, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build", "-j2")
    run("cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "own")
    shutil.rmtree(tmp_path / "build")
    shutil.rmtree(source)

    own = {"program": prefix / "bin" / "assay", "ASSAY_PYTHON": sys.executable}
    own["ASSAY_PATH"] = str(tmp_path / "own" / "bin")
    options = ["--case", "tiny", "--backend", "cpu"]
    assert assay(tmp_path, "run", "triad", "alone", *options, "--output", "a", **own).status == 0
    assert {path.name for path in tmp_path.glob("a/*.h5")} == {"triad-tiny.h5", "alone-tiny.h5"}
    assert assay(tmp_path, "run", "triad", *options, "--", "--inject-fault", **own).status == 1

    program = tmp_path / "own" / "bin" / "assay-triad"
    summary = json.loads(run(MPIEXEC, "-n", 3, program, "tiny", "--json", folder=tmp_path))
    assert (summary["verified"], summary["fom"]["work"]) == (True, 24 * 100003)
    assert any(name.startswith("libassay.so") for name in summary["system"]["libraries"])


def test_the_public_headers_stand_alone_and_link_from_cpp(prefix, tmp_path):
    headers = [path.relative_to(prefix / "include/assay") for path in prefix.glob("include/**/*.h")]
    headers = [h for h in headers if h.name not in ("for_each_cpu.h", "runtime.h")]
    exported = run("nm", "-D", "--defined-only", "-j", prefix / "lib" / "libassay.so").split()
    (tmp_path / "main.cpp").write_text(
        "".join(f'#include "{header}"\n' for header in headers)
        + f"const void *names[] = {{{', '.join(f'(const void *)&{name}' for name in exported)}}};\n"
        + "int main() { return device_status(device_open_cpu()); }\n"
    )
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(Own C CXX)\nfind_package(Assay REQUIRED)\n"
        "add_executable(own main.cpp)\ntarget_link_libraries(own Assay::assay)\n"
    )
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    run(tmp_path / "build" / "own")

    # So each exported name is declared in a public header. The archive shows no others.
    archived = run("nm", "-g", "--defined-only", "-j", prefix / "lib" / "libassay.a").split()
    # C++ keeps the static variables of CUB's templates global, under mangled names.
    assert {name for name in archived if not name.startswith("_Z")} - {"assay.o:"} == set(exported)
    assert {"harness_main", "hybrid_run"} <= set(exported)
    assert [name for name in exported if name.startswith("json_")] == []


def test_the_source_archive_has_what_git_has(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    run("cpack", "--config", BUILD / "CPackSourceConfig.cmake", "-B", tmp_path)
    with tarfile.open(next(tmp_path.glob("assay-*.tar.gz"))) as archive:
        packed = {member.name.partition("/")[2] for member in archive if member.isfile()}
    assert set(run("git", "ls-files", folder=ROOT).splitlines()) - packed == set()


def test_the_debian_package_runs_and_names_what_it_needs(tmp_path):
    if not shutil.which("dpkg-shlibdeps") or "CONDA_PREFIX" in os.environ:
        pytest.skip("needs dpkg-dev, and Debian's own libraries")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, "-D", NO_COMPRESSION)
    package = next(tmp_path.glob("assay_*.deb"))
    needs = run("dpkg-deb", "--field", package, "Depends")
    assert all(name in needs for name in ["libhdf5", "libjansson", "python3-h5py"])
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    command = [tmp_path / "root/usr/bin/assay", "run", "nbody", "--case", "tiny"]
    assert "verified" in run(*command, folder=tmp_path)
