"""assay compare, check and report."""

import csv
import html.parser
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from assay.regressions import history
from assay.results import Collection, read_result
from command_tools import assay, edit, fake, unverified
from conftest import ROOT
from measure_detector import Scenario, alarm_rate

HOSTILE = '=1+1<script>alert("$x$")</script>\x1b'


def nights(folder, levels, **options):
    noise = np.random.default_rng(len(levels)).normal(1, 0.004, len(levels))
    for night, level in enumerate(levels):
        fake(
            folder / "h" / f"{night}" / f"{options.get('host', '')}.h5",
            level * noise[night],
            night,
            **options,
        )


def check(folder, *options, new="new"):
    return assay(folder, "check", new, "--history", "h", *options)


def throttled(summary):
    summary["system"]["mpi"] = "Other MPI"
    summary["system"]["ranks"][2]["gpu"].update(
        driver="999", clock_hertz=1e9, throttle_reasons=["thermal"]
    )


def test_a_slow_night_is_traced_to_its_phase_rank_and_set_up(tmp_path):
    nights(tmp_path, [1, 1, 1.3, 1, 1, 1, 1], gpus=4)
    fake(tmp_path / "new" / "r.h5", 1.1, 9, gpus=4, slow_rank=2, change=throttled)
    for done in (check(tmp_path), assay(tmp_path, "compare", "h/0", "new")):
        assert done.status == 4
        assert "forces: 600 ms to 700 ms, rank 2 on node1, GPU-node1-2" in done.stdout
        assert all(word in done.stdout for word in ["999", "Other MPI", "thermal", "1.00 GHz"])


@pytest.mark.parametrize(
    ("seconds", "options", "status"), [(1.04, [], 0), (1.04, ["--threshold", 2], 4), (0.5, [], 0)]
)
def test_a_regression_needs_its_size(tmp_path, seconds, options, status):
    nights(tmp_path, [1] * 10)
    fake(tmp_path / "h" / "tonight" / "r.h5", seconds, 11)
    assert check(tmp_path, *options, new="h/tonight").status == status
    assert assay(tmp_path, "compare", "h/1", "h/tonight", *options).status == status


def test_a_regression_needs_significance(tmp_path):
    nights(tmp_path, [0.9, 1.1, 1, 0.93, 1.08, 0.96, 1.05])
    fake(tmp_path / "new" / "r.h5", 1.1, 9)
    assert check(tmp_path).status == 0
    nights(tmp_path / "later", [1, 1.2, 1.1])
    assert assay(tmp_path, "compare", "h", "later").status == 0


def test_too_little_data_says_so(tmp_path):
    nights(tmp_path, [1, 1])
    fake(tmp_path / "new" / "r.h5", 2, 9)
    done = check(tmp_path)
    assert (done.status, check(tmp_path, "--strict").status) == (0, 2)
    assert "too little data" in done.stdout


def test_an_accepted_change_resets_the_baseline(tmp_path):
    nights(tmp_path, [1] * 8)
    fake(tmp_path / "new" / "r.h5", 1.2, 9)
    assert check(tmp_path, "--accept").status == 0
    for night, seconds, status in [(10, 1.2, 0), (11, 1.35, 4)]:
        fake(tmp_path / "new" / "r.h5", seconds, night)
        assert check(tmp_path, "--add", "--strict").status == status
    assert len(list(tmp_path.glob("h/*/*.h5"))) == 11


def test_a_drift_shows_against_the_pinned_baseline(tmp_path):
    nights(tmp_path, 1.003 ** np.arange(25))
    done = check(tmp_path, new="h/24")
    assert done.status == 4 and "drifted" in done.stdout


def test_a_slow_gpu_stands_out_on_its_first_night(tmp_path):
    for node in range(8):
        fake(
            tmp_path / "new" / f"{node}.h5", 1 + 0.002 * node + 0.12 * (node == 5), host=f"n{node}"
        )
    runs = check(tmp_path, "--add", "--json").summary["runs"]
    assert [run["culprit"]["gpu"] for run in runs if run["verdict"] == "SLOWER"] == ["GPU-n5-0"]


def test_a_node_that_has_fallen_back_on_its_cpu_is_slower(tmp_path):
    def on_cpu(summary):
        summary["backend"], summary["system"]["ranks"][0]["gpu"] = "cpu", None

    nights(tmp_path, [1] * 6)
    fake(tmp_path / "new" / "r.h5", 40, 9, change=on_cpu)
    done = check(tmp_path)
    assert done.status == 4 and "gpu: gone" in done.stdout


def test_the_index_spares_reading_and_follows_changes(tmp_path, monkeypatch):
    nights(tmp_path, [1, 2, 3])
    history.read_history(tmp_path / "h", Collection())
    (tmp_path / "h" / "0" / ".h5").unlink()
    changed = fake(tmp_path / "h" / "1" / ".h5", 7, 1)
    read = []
    monkeypatch.setattr(history, "read_result", lambda path: read.append(path) or read_result(path))
    assert [round(job.seconds) for job in history.read_history(tmp_path / "h", Collection())] == [
        7,
        3,
    ]
    assert read == [changed]


def test_the_detectors_rates():
    assert alarm_rate(Scenario(), 1000) < 0.01
    assert alarm_rate(Scenario(slow_cases=1), 400) > 0.95
    assert alarm_rate(Scenario(nodes=200), 10) == 0


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_in_every_output(tmp_path):
    nights(tmp_path, [1] * 6 + [1.5], host=HOSTILE.replace("/", ""), app=HOSTILE)
    done = check(tmp_path, "--csv", "c.csv", "--junit", "j.xml", new="h/6")
    assert done.status == 4 and "\x1b" not in done.stdout
    row = next(csv.DictReader((tmp_path / "c.csv").read_text().splitlines()))
    assert row["run"].startswith("'=1+1") and row["verdict"] == "SLOWER"
    suite = ElementTree.parse(tmp_path / "j.xml").getroot()
    assert (suite.get("failures"), suite[0].get("classname")[:12]) == ("1", HOSTILE[:12])
    assert "exists" in check(tmp_path, "--csv", "c.csv", new="h/6").stderr

    assert assay(tmp_path, "report", "h").status == 4
    page = Page(tmp_path / "report.html")
    assert "script" not in page.tags and "svg" in page.tags
    assert all(link.startswith("#") for link in page.links)
    assert all(
        word in page.text for word in [HOSTILE[:-1], "SLOWER", "History", "Energy", "flop/B"]
    )


def test_files_that_cannot_be_read_are_named_and_skipped(tmp_path):
    good = fake(tmp_path / "h" / "good.h5")
    (tmp_path / "h" / "cut.h5").write_bytes(good.read_bytes()[:5000])
    h5py.File(tmp_path / "h" / "foreign.h5", "w").close()
    edit(fake(tmp_path / "h" / "odd.h5", night=1), lambda summary: summary.update(phases=[3]))
    with h5py.File(fake(tmp_path / "h" / "newer.h5", night=2), "r+") as file:
        file.attrs["format_version"] = 2
    for done in (
        assay(tmp_path, "report", "h"),
        check(tmp_path, new=good),
        assay(tmp_path, "compare", good, "h"),
    ):
        assert done.status == 2
        assert all(f"{name}.h5: " in done.stderr for name in ["cut", "foreign", "odd", "newer"])
    assert "newer release" in Page(tmp_path / "report.html").text


def test_a_wrong_answer_outranks_the_rest(tmp_path):
    nights(tmp_path, [1] * 6)
    fake(tmp_path / "new" / "slow.h5", 2, 9)
    fake(tmp_path / "new" / "wrong.h5", 1, 9, app="other", change=unverified)
    assert (check(tmp_path).status, assay(tmp_path, "report", "new").status) == (1, 1)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("tests/command/data/*.h5")), ids=lambda path: path.stem
)
def test_every_format_version_opens(tmp_path, path):
    assert assay(tmp_path, "compare", path, path, "--strict").status == 0
    assert assay(tmp_path, "report", path).status == 0
    assert read_result(path).samples()[0].shape == (1, 6)
