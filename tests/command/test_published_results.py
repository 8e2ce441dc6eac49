"""The published results are whole, and are of the frozen cases as they now stand."""

import configparser
import json

import h5py
import pytest
from command_tools import assay
from conftest import ROOT

PUBLISHED = [path for path in sorted(ROOT.glob("results/*/*.h5")) if path.parent.name != "runs"]


@pytest.mark.parametrize("path", PUBLISHED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_published_result_opens_and_matches_its_case(path):
    with h5py.File(path) as result:
        summary = json.loads(result["summary"][()])
        shape = result["samples/seconds"].shape
    case = configparser.ConfigParser()
    case.read(ROOT / "inputs" / summary["app"] / f"{summary['case']}.ini")
    assert summary["verified"]
    assert shape == (summary["ranks"], summary["parameters"]["repeat"])
    assert summary["case_info"]["version"] == case["case"].getint("version")
    assert summary["case_info"]["hash"] == case["case"]["hash"]


def test_the_readmes_table_is_that_of_the_reference():
    table = assay(ROOT, "table", "results/reference").stdout
    assert table.count(" medium ") == len(list(ROOT.glob("inputs/*/medium.ini")))
    assert table in (ROOT / "README.md").read_text()
