"""What the harness does with a mini-app that leaves steps out. unit/bare_app.c is the program."""

import pytest
from conftest import BIN


@pytest.fixture
def bare(nbody):
    nbody.path = BIN.parent / "tests" / "bare_app"
    return nbody


@pytest.mark.parametrize("step", ["", "setup", "reset", "checksum", "corrupt"])
def test_an_optional_step_may_be_left_out(bare, step):
    summary = bare.verified("--repeat", 2, environment={"LEAVE_OUT": step})
    assert ("repetitions" in {check["name"] for check in summary["checks"]}) == (step != "checksum")
    assert any("no checksum" in note for note in summary["notes"]) == (step == "checksum")


def test_an_app_with_no_texts_cases_or_options_has_its_help_and_table(bare):
    for arguments in (["--help"], []):
        outcome = bare.run(*arguments, environment={"LEAVE_OUT": "setup reset checksum corrupt"})
        assert outcome.status == 0
        assert "(null)" not in outcome.stdout


@pytest.mark.parametrize(
    "member", ["name", "figure", "unit", "variants", "plan", "run", "verify", "workloads"]
)
def test_a_missing_required_member_is_named(bare, member):
    assert member.removesuffix("s") in bare.refused(environment={"LEAVE_OUT": member})


def test_a_fault_cannot_be_injected_without_its_step(bare):
    assert bare.run("--inject-fault").status == 1
    assert "no corrupt step" in bare.refused("--inject-fault", environment={"LEAVE_OUT": "corrupt"})
