"""assay run, list, doctor and scale."""

import argparse
import re
import shutil
import signal
import subprocess
import time

import pytest
from assay.cli import add_run
from assay.results import read_result
from assay.running import commands
from assay.running.commands import case_for
from assay.running.machine import Machine, read_machine
from assay.running.plan import Run, unexpected_hardware
from command_tools import assay, environment, fake
from conftest import BIN, MPIEXEC

CARD = {"usable": True, "fp32_per_fp64": 2, "free_bytes": 79e9}
TINY = ["--case", "tiny", "--backend", "cpu"]


@pytest.mark.parametrize(
    ("gpu", "case"),
    [
        (CARD, "medium"),
        ({**CARD, "fp32_per_fp64": 64}, "small"),
        ({**CARD, "free_bytes": 16e9}, "small"),
        ({**CARD, "usable": False}, "small"),
        ({**CARD, "stand_in": True}, "small"),
        (None, "small"),
    ],
)
def test_medium_needs_a_data_centre_gpu_with_room(gpu, case):
    assert case_for({"ranks": [{"gpu": gpu}]}) == case


@pytest.mark.parametrize(
    ("options", "visible", "expected"),
    [
        (["--all-gpus"], 4, [1, 4]),
        (["--all-gpus"], 1, [1]),
        (["--all-gpus", "--ranks", "2"], 4, [2]),
        ([], 4, [1]),
    ],
)
def test_all_gpus_adds_a_run_with_a_rank_on_each(monkeypatch, options, visible, expected):
    diagnosis = {"ranks": [{"gpu": {**CARD, "visible": visible}}]}
    monkeypatch.setattr(commands, "diagnosis_by", lambda *_: diagnosis)
    monkeypatch.setattr(commands.suite, "examiner", lambda: "limits")
    add_run(parser := argparse.ArgumentParser())
    assert commands.rank_counts(parser.parse_args(options), Machine()) == expected


def test_the_suite_prints_one_table(tmp_path, backend):
    done = assay(tmp_path, "run", "--case", "tiny", "--backend", backend, "--under", "runs")
    programs = len(list(BIN.glob("assay-*")))
    assert done.status == 0, done.stderr
    assert done.stdout.count(" verified ") == len(list(tmp_path.glob("runs/*/*.h5"))) == programs
    assert done.stderr.startswith("assay: running limits-tiny")
    assert len(assay(tmp_path, "list").stdout.splitlines()) == programs


def test_the_doctor(tmp_path):
    assert assay(tmp_path, "doctor", "--backend", "cpu").status == 0
    assert assay(tmp_path, "doctor", "--backend", "gpu", CUDA_VISIBLE_DEVICES="").status == 3


@pytest.fixture
def troubled(tmp_path):
    """A suite whose mini-apps are one real one under several names, three of them ailing."""
    (tmp_path / "bin").mkdir()
    shutil.copy(BIN / "assay", tmp_path / "bin")
    share = tmp_path / "share" / "assay"
    (share / "inputs").mkdir(parents=True)
    (share / "scripts").symlink_to(BIN.parent / "share" / "assay" / "scripts")
    ailments = {
        "good": ":",
        "hung": "echo $$ >../pid; sleep 100",
        "killed": "kill -9 $$",
        "silent": "exit 0",
    }
    for name, ailment in ailments.items():
        (share / "inputs" / name).symlink_to(BIN.parent / "share" / "assay" / "inputs" / "nbody")
        program = tmp_path / "bin" / f"assay-{name}"
        program.write_text(
            f'#!/bin/sh\n[ "$1" = --help ] || [ -e ../cured ] || {{ {ailment}; }}\n'
            f'exec {BIN}/assay-nbody "$@"\n'
        )
        program.chmod(0o755)
    return tmp_path / "bin" / "assay"


@pytest.mark.alone
def test_a_failure_costs_only_itself_and_is_resumed(tmp_path, troubled):
    assay(tmp_path, "run", "nbody", *TINY)  # measures the limits, which takes seconds
    command = ["run", *TINY, "--output", "out", "--time-limit", 4]
    done = assay(tmp_path, *command, program=troubled)
    verdicts = dict(re.findall(r"(\w+)-tiny +(\w+(?: [A-Z]+)?)", done.stdout))
    assert verdicts == {
        "good": "verified",
        "hung": "TIMED OUT",
        "killed": "KILLED",
        "silent": "CANNOT RUN",
    }
    assert done.status == 3
    assert assay(tmp_path, "check", "out", "--history", "out").status == 3

    assert "not empty" in assay(tmp_path, *command, program=troubled).stderr
    assert (
        "other runs" in assay(tmp_path, *command, "--resume", "--ranks", 2, program=troubled).stderr
    )
    (tmp_path / "cured").touch()
    again = assay(tmp_path, "run", "--resume", "--output", "out", program=troubled)
    assert (again.status, again.stderr.count("running"), again.stdout.count("verified")) == (
        0,
        3,
        4,
    )

    (troubled.parent / "assay-good").touch()
    assert "rebuilt" in assay(tmp_path, *command, "--resume", program=troubled).stderr


def test_a_signal_stops_the_run_under_way(tmp_path, troubled):
    command = [troubled, "run", "hung", *TINY, "--output", "out"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment(), stdout=subprocess.PIPE, text=True
    ) as process:
        while not (tmp_path / "pid").exists() and process.poll() is None:
            time.sleep(0.05)
        assert (
            "at work"
            in assay(tmp_path, "run", "--resume", "--output", "out", program=troubled).stderr
        )
        process.send_signal(signal.SIGTERM)
        assert "NOT FINISHED" in process.communicate(timeout=20)[0]
    assert process.returncode == 3
    assert (
        subprocess.run(
            ["kill", "-0", (tmp_path / "pid").read_text().strip()], capture_output=True
        ).returncode
        != 0
    )


def test_a_wrong_answer_is_not_run_again(tmp_path):
    done = assay(tmp_path, "run", "nbody", *TINY, "--output", "out", "--", "--inject-fault")
    again = assay(tmp_path, "run", "--resume", "--output", "out")
    assert (done.status, again.status) == (1, 1)
    assert "WRONG ANSWER" in again.stdout and "running" not in again.stderr


def machine_file(folder, text):
    (folder / "m.ini").write_text(f"[machine]\n{text}\n")
    return ["--machine", "m.ini"]


@pytest.mark.alone
def test_a_sites_launcher_fans_out_and_its_queue_is_not_timed(tmp_path, nbody):
    nbody.verified("tiny", ranks=2)  # measures the limits, which takes seconds
    launcher = tmp_path / "my launcher"
    launcher.write_text(
        f"#!/bin/sh\nranks=$1 node=$2; shift 2\n"
        f"[ $node != dead ] || {{ echo no route; exit 1; }}\n"
        f'sleep 5; exec {MPIEXEC} -n $ranks "$@"\n'
    )
    launcher.chmod(0o755)
    text = f"launcher = '{launcher}' {{ranks}}\nnode-option = {{node}}\nnodes = a1, dead\n"
    text += "ranks-per-node = 2\ntime-limit = 4.5\n[options]\nnbody = --repeat 3"
    done = assay(
        tmp_path,
        "run",
        "nbody",
        *TINY,
        *machine_file(tmp_path, text),
        "--each-node",
        "--output",
        "out",
    )
    assert done.status == 3 and "dead: no route" in done.stderr
    result = read_result(tmp_path / "out" / "nbody-tiny-2ranks-a1.h5")
    assert (len(result.ranks), result.summary["parameters"]["repeat"]) == (2, 3)


def test_a_vanished_gpu_fails(tmp_path):
    options = [*machine_file(tmp_path, "gpus = 1"), "--output", "out"]
    done = assay(tmp_path, "run", "nbody", "--case", "tiny", *options, CUDA_VISIBLE_DEVICES="")
    assert done.status == 3 and "cannot use the GPU" in done.stderr
    four = Run("", "", "", 3, "", 4, [], [], "")
    assert "3 GPUs, not 4" in unexpected_hardware(
        four, read_result(fake(tmp_path / "r.h5", gpus=3)), Machine()
    )


def test_a_machine_file_as_people_type_it(tmp_path):
    (tmp_path / "m.ini").write_bytes(
        b"\xef\xbb\xbf; ours\r\n[Machine]\r\n\tLauncher: SRUN\r\n\r\n"
        b"  Time_Limit = 6D2 # s\r\n  GPUS='4'\r\n"
    )
    assert read_machine(tmp_path / "m.ini") == Machine(
        "srun", backend="gpu", gpus=4, time_limit=600
    )


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        ("gpu = 4", [], "no key 'gpu'"),
        ("gpus = 2.5", [], "whole number"),
        ("gpus = 1\ngpus = 2", [], "already exists"),
        ("launcher = aprun", [], "{ranks}"),
        ("nodes = a;reboot", ["--each-node"], "not a host name"),
        ("", ["--each-gpu"], "gives gpus"),
        ("backend = gpu", ["--backend", "cpu"], "expects the back end"),
        ("", ["nobody"], "no mini-app 'nobody'"),
        ("", ["nbody", "--case", "huge"], "no case 'huge'"),
    ],
)
def test_bad_requests_start_nothing(tmp_path, text, arguments, expected):
    done = assay(
        tmp_path,
        "run",
        *(arguments if "--case" in arguments else [*arguments, "--case", "tiny"]),
        *machine_file(tmp_path, text),
        "--output",
        "out",
    )
    assert (done.status, (tmp_path / "out").exists()) == (2, False)
    assert expected in done.stderr


@pytest.mark.parametrize("weak", [False, True])
def test_a_sweep_gives_efficiency_against_its_base(tmp_path, weak):
    options = [
        "--ranks",
        "1,2",
        "--base",
        2,
        "--output",
        "out",
        *["--weak", "particles:1/2"] * weak,
    ]
    done = assay(tmp_path, "scale", "nbody", *TINY, *options)
    one, two = (read_result(tmp_path / "out" / f"nbody-tiny{name}.h5") for name in ("", "-2ranks"))
    gain = one.rate / two.rate if weak else two.seconds / one.seconds
    assert "base of 2 ranks" in done.stdout
    assert re.findall(r"(\d+)%", done.stdout) == [f"{200 * gain:.0f}", "100"]
    assert one.summary["parameters"]["particles"] == (212 if weak else 300)
    assay(tmp_path, "report", "out")
    assert (": weak" if weak else ": strong") in (tmp_path / "report.html").read_text()


def test_text_beyond_ascii_survives_any_locale(tmp_path):
    machine = "[machine]\nsetup = echo Zo\u00eb\n"
    (tmp_path / "site.ini").write_text(machine, encoding="utf-8")
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    options = ["--machine", "site.ini", "--output", "out"]
    assert assay(tmp_path, "run", "nbody", *TINY, *options, **locale).status == 0
    assert "Zo\u00eb" in (tmp_path / "out" / "nbody-tiny.log").read_text(encoding="utf-8")
