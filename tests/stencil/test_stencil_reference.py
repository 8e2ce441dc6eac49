"""Every case that GPAW computed, on one rank and on uneven decompositions."""

import numpy as np
import pytest
from conftest import slow
from stencil_tools import CASES, assert_matches, case_named, cases_of, options_of, run_for_fields

OPERATORS = [case for case in CASES if case["kind"] not in ("poisson", "eigen")]

# No axis of these grids divides evenly in three, on the multiples of two or four where cuts fall.
UNEVEN = ["3,1,1", "1,3,1", "1,1,3", "2,1,2", "1,2,2", "2,2,1"]


def by_name(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case["name"])


def layout_for(case, divided):
    """Options and ranks. The cases take the decompositions in turn."""
    if not divided:
        return [], 1
    domains = UNEVEN[CASES.index(case) % len(UNEVEN)]
    if case.get("radius", 1) > 4 or case.get("width", 1) > 2:
        domains = "2,2,1" if CASES.index(case) % 2 else "1,1,3"
    return ["--domains", domains], int(np.prod([int(parts) for parts in domains.split(",")]))


@pytest.fixture(params=[False, True], ids=["whole", "divided"])
def divided(request):
    return request.param


def test_all_of_the_cases_are_here():
    assert len(OPERATORS) + len(cases_of("poisson", "eigen")) == 59


@by_name(OPERATORS)
def test_operators(stencil, backend, case, divided):
    layout, ranks = layout_for(case, divided)
    operator = ["--task", "apply", "--operator", case["kind"].replace("_", "-"), "--bands", 10]
    options = options_of(case, stencil.folder)
    _, fields = run_for_fields(stencil, *operator, *options, *layout, ranks=ranks)
    assert_matches(fields["output"][0], case["result"], 1e-12)


@by_name(cases_of("poisson"))
def test_poisson(stencil, backend, case, divided):
    layout, ranks = layout_for(case, divided)
    options = ["--task", "poisson", *options_of(case, stencil.folder), *layout]
    summary, fields = run_for_fields(stencil, *options, "--tolerance", 1e-11, ranks=ranks)
    assert summary["values"]["hartree_energy"] == pytest.approx(case["energy"], rel=1e-9)
    assert_matches(fields["hartree_potential"], case["result"], 1e-9)
    assert_matches(fields["charge"], case["density"], 1e-12)


@by_name(cases_of("poisson"))
def test_the_history_of_gpaws_cycle(stencil, backend, case, divided):
    layout, ranks = layout_for(case, divided)
    options = ["--task", "poisson", "--variant", "gpaw", *options_of(case, stencil.folder), *layout]
    cycle = case["vcycle"]
    values = stencil.verified(*options, "--tolerance", 2e-10**0.5, ranks=ranks)["values"]
    assert (values["levels"], values["cycles"]) == (cycle["levels"], cycle["cycles"])
    assert np.square(values["residuals"][1:6]) == pytest.approx(cycle["errors"], rel=1e-8)

    after_one = 1.001 * cycle["errors"][0] ** 0.5
    _, fields = run_for_fields(stencil, *options, "--tolerance", after_one, ranks=ranks)
    assert_matches(fields["hartree_potential"], cycle["after_first"], 1e-12)


@by_name(cases_of("eigen"))
def test_the_hamiltonian(stencil, backend, case, divided):
    layout, ranks = layout_for(case, divided)
    operator = ["--task", "apply", "--operator", "hamiltonian", "--bands", 11]
    options = options_of(case, stencil.folder)
    _, fields = run_for_fields(stencil, *operator, *options, *layout, ranks=ranks)
    assert_matches(fields["output"][0], case["h_applied"], 1e-12)


@pytest.mark.parametrize(
    ("name", "divided"),
    [
        slow(case["name"], divided, when=divided and case["name"] != "eigen_projectors_bloch")
        for case in cases_of("eigen")
        for divided in (False, True)
    ],
)
def test_eigenvalues(stencil, backend, name, divided):
    case = case_named(name)
    layout, ranks = layout_for(case, divided)
    options = ["--task", "eigen", "--bands", len(case["eigenvalues"]), "--tolerance", 1e-6]
    summary, fields = run_for_fields(
        stencil, *options, *options_of(case, stencil.folder), *layout, ranks=ranks
    )
    assert summary["values"]["eigenvalues"] == pytest.approx(case["eigenvalues"], rel=0, abs=1e-9)
    assert_matches(fields["potential"], case["potential"], 1e-12)
