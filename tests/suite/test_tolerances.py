"""A stored value's tolerance passes every correct run, and fails the smallest fault."""

import configparser

import pytest
from assay.suite import App
from conftest import ROOT, slow
from measure_tolerances import ONCE, correct_runs, measure_faults, stored_values

CASES = [path for path in sorted(ROOT.glob("inputs/*/*.ini")) if path.parent.name != "limits"]
MARGIN = 5


def name_of(path):
    return f"{path.parent.name}-{path.stem}"


def of_size(*sizes):
    return pytest.mark.parametrize("path", [p for p in CASES if p.stem in sizes], ids=name_of)


def is_validated(path):
    case = configparser.ConfigParser(interpolation=None)
    case.read(path)
    return case["case"].getboolean("validated", True)


@pytest.mark.parametrize("path", list(filter(is_validated, CASES)), ids=name_of)
def test_each_tolerance_is_far_from_its_measured_rounding_and_fault(path):
    assert stored_values(path)
    for stored in stored_values(path):
        assert stored.faults
        assert MARGIN * stored.rounding <= stored.tolerance <= stored.fault / MARGIN, stored.name


@pytest.mark.parametrize(
    "path",
    [
        slow(path, when=path.stem == "small" and path.parent.name != "fft")
        for path in CASES
        if path.stem in ("tiny", "small")
    ],
    ids=name_of,
)
def test_no_variant_rank_count_or_last_bit_changes_the_verdict(request, backend, path):
    program = request.getfixturevalue(path.parent.name)
    runs = correct_runs(App(path.parent.name, program.path), path.stem, backend)
    if path.stem == "small":
        # To save time, each run has a perturbed input, and takes the next variant and rank count.
        variants = [options for options, _ in runs if "--variant" in options]
        runs = [
            ([*options, "--perturb", "last-bit"], 3 - k % 2)
            for k, options in enumerate([[], *variants])
        ]
    for options, ranks in runs:
        summary = program.verified(path.stem, *ONCE, *options, ranks=ranks)
        assert summary["case"] == path.stem
        for stored in stored_values(path):
            assert stored.miss(summary) <= stored.tolerance / 2, (stored.name, options, ranks)


@of_size("tiny")
def test_each_recorded_fault_is_caught_by_its_value(request, backend, path):
    program = request.getfixturevalue(path.parent.name)
    faults = measure_faults(
        stored_values(path),
        lambda options, _: program.run("tiny", *ONCE, *options, "--json").summary,
    )
    for stored in stored_values(path):
        assert faults[stored.name] > 2 * stored.tolerance, stored.name
