"""Options, cases and dry runs."""

import pytest
from conftest import ROOT
from nbody_tools import DATA

CASES = sorted(ROOT.glob("inputs/*/*.ini"))
TINY = (ROOT / "inputs" / "nbody" / "tiny.ini").read_text()


def dry_run(program, *arguments):
    outcome = program.run(*arguments, "--dry-run", "--json")
    assert outcome.status == 0, outcome.stderr
    return outcome.summary


@pytest.mark.parametrize("path", CASES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_every_case_has_the_hash_of_its_problem(request, path):
    summary = dry_run(request.getfixturevalue(path.parent.name), path.stem)
    assert summary["case"] == ("custom" if path.stem == "standard" else path.stem)


@pytest.mark.parametrize(
    ("options", "case"),
    [
        (["--repeat", 2, "--variant", "plain", "--threads", 1], "tiny"),
        (["--eta=2D-2", "--PRECISION", "Double"], "tiny"),
        (["--eta", 0.021], "custom"),
        (["--precision", "mixed"], "custom"),
        (["--energy_tolerance", 0.5], "custom"),
        (["--task", "forces"], "custom"),
    ],
)
def test_only_a_changed_problem_makes_a_custom_case(nbody, options, case):
    summary = nbody.verified("tiny", *options)
    assert summary["case"] == case
    stored = [check for check in summary["checks"] if check["name"].startswith("stored_")]
    assert bool(stored) == (case == "tiny")


def test_an_edited_case_file_is_not_the_frozen_case(nbody):
    (nbody.folder / "tiny.ini").write_text(TINY.replace("particles = 300", "particles = 200"))
    assert nbody.verified("tiny.ini")["case"] == "custom"


def test_a_wrong_stored_value_fails_the_run(nbody):
    (nbody.folder / "mine.ini").write_text(
        "particles = 50\nt-end = 0\n[expect kinetic_energy]\nvalue = 0.9\nrtol = 0.01\n"
    )
    outcome = nbody.run("mine.ini", "--json")
    assert (outcome.status, outcome.failed_checks) == (1, {"stored_kinetic_energy"})


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n\t  "),
        lambda text: text.upper().replace(" = ", "="),
        lambda text: text.replace("eta = 0.02", 'eta: "2d-2"  # usual').replace("t-end", "t_end"),
    ],
)
def test_a_case_file_as_people_type_it(nbody, retype):
    (nbody.folder / "tiny.ini").write_bytes(retype(TINY).encode())
    assert nbody.verified("tiny.ini")["case"] == "tiny"


def test_paths_in_a_case_file_are_relative_to_it(nbody):
    (nbody.folder / "sub").mkdir()
    (nbody.folder / "sub" / "bodies.txt").write_text((DATA / "figure8.txt").read_text())
    (nbody.folder / "sub" / "run.ini").write_text("input = bodies.txt\n")
    assert nbody.verified("sub/run.ini")["parameters"]["particles"] == 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("particles = 9\n\netta = 0.1\n", "run.ini:3: unknown option 'etta'; did you mean 'eta'?"),
        ("particles = 9\nparticles = 10\n", "run.ini:2: particles is set twice"),
        ("particles = 9\nA title\n", "run.ini:2: expected 'key = value'"),
        ("[problems]\nparticles = 9\n", "unknown section [problems]"),
        ("input = " + "a" * 5000, "run.ini:1: the line is longer"),
        ("particles = 9\nblock = 2\n", "block belongs to the task small-blocks"),
        ("particles = 9\n[expect x]\nrtol = 1\n", "[expect x] has no value"),
    ],
)
def test_bad_case_files(nbody, text, expected):
    (nbody.folder / "run.ini").write_text(text)
    assert expected in nbody.refused("run.ini")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["huge"], "kernel-sixth, kernel-small-blocks, large, medium, small, tiny"),
        (["tiny", "small"], "one case or file"),
        (["."], "is a folder"),
        (["--eta"], "--eta needs a value"),
        (["--eta", "nan"], "eta must be a number"),
        (["--eps", "-1"], "eps must be a number from 0"),
        (["--particles", "2.5"], "whole number"),
        (["--order", 5], "4 or 6"),
        (["--precision", "half"], "double|mixed"),
        (["--variant", "fast"], "it has: plain tuned"),
        (["--task", "fly"], "unknown task"),
        (["--ranks", 4], "mpirun -n 4"),
        (["--snapshot", "out.csv"], ".txt or .h5"),
        (["--output", "no/such/folder.h5"], "folder does not exist"),
        (["--output", "/dev/null", "--overwrite"], "folder, pipe or device"),
        (["--output", "a.h5", "--snapshot", "./a.h5", "--overwrite"], "choose two names"),
        ([DATA / "figure8.txt", "--particles", 5], "cannot go with the file"),
        (["kernel-double", "--t-end", 1], "t-end belongs to the task evolve"),
    ],
)
def test_bad_usage_is_refused_and_leaves_nothing(nbody, arguments, expected):
    assert expected in nbody.refused(*arguments)
    assert not list(nbody.folder.iterdir())


def test_an_error_is_printed_once_by_several_ranks(nbody):
    assert "did you mean" in nbody.refused("--etaa", 1, ranks=3)


def test_help_lists_every_option(nbody):
    text = nbody.run("--help").stdout
    assert all(f"--{name} " in text for name in dry_run(nbody, "tiny")["parameters"])


def test_a_dry_run_plans_past_32_bits_for_a_gpu_that_is_not_here(nbody):
    count = 3_000_000_001
    summary = dry_run(nbody, "large", "--particles", count, "--ranks", 7, "--backend", "gpu")
    assert (summary["ranks"], summary["backend"]) == (7, "gpu")
    assert f"at most {-(-count // 7)} sources" in summary["plan"]["decomposition"]
    assert 250 * count < summary["plan"]["device_bytes"] < 500 * count
    assert not list(nbody.folder.iterdir())


def test_too_much_memory_is_refused_with_needed_and_free(nbody, backend):
    message = nbody.refused("large", "--particles", 1e11, status=3, ranks=2)
    assert "needed by 2 ranks" in message
    assert "free" in message


def test_a_missing_gpu_is_an_error_if_asked_for_and_a_note_if_not(nbody):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    message = nbody.refused("tiny", "--backend", "gpu", status=3, environment=hidden)
    assert "--backend cpu" in message
    summary = nbody.verified("tiny", "--backend", "auto", environment=hidden)
    assert summary["backend"] == "cpu"
    assert any("on the CPU, because" in note for note in summary["notes"])


def test_help_is_whole_and_shows_the_defaults_that_apply(stencil):
    text = stencil.run("--help").stdout
    assert "|precondition|hamiltonian\n" in text
    described = " ".join(text.split())
    used = stencil.run("--dry-run", "--json").summary["parameters"]
    assert f"number of bands [small: {used['bands']}; otherwise 8]" in described
    assert f"V-cycles in each iteration [{used['cycles']}]" in described
    assert "number of bands [medium: " in " ".join(stencil.run("medium", "--help").stdout.split())
