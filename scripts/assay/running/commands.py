"""assay run, list and doctor."""

import fcntl
import functools
import json
import shlex
import subprocess
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from assay import suite
from assay.procurement.tender import read_tender
from assay.results import Json
from assay.running import slurm
from assay.running.direct import run_directly
from assay.running.machine import Machine, read_machine
from assay.running.plan import (
    Outcome,
    Plan,
    Request,
    Run,
    load_plan,
    make_run,
    new_folder,
    stamp_of,
)
from assay.status import AssayError, Status, gravest, say
from assay.text import print_table, printable, si

MEDIUM_BYTES = 32e9
# Data-centre cards do FP64 at a half or a third of their FP32 rate; the others at 1/32 or less.
MAX_FP32_PER_FP64 = 4


def machine_of(options: Namespace) -> Machine:
    machine = read_machine(options.machine) if options.machine else Machine()
    if options.backend and machine.backend not in ("auto", options.backend):
        raise AssayError(f"{options.machine} expects the back end {machine.backend}")
    for app in machine.options:
        suite.app_named(app)
    batch = getattr(options, "slurm", None) and not options.machine
    return replace(
        machine,
        backend=options.backend or machine.backend,
        launcher="srun" if batch else machine.launcher,
        time_limit=getattr(options, "time_limit", None) or machine.time_limit,
    )


def gpu_in(diagnosis: dict[str, object] | None) -> Json | None:
    ranks = diagnosis["ranks"] if diagnosis else None
    return ranks[0]["gpu"] if isinstance(ranks, list) else None


@functools.cache
def diagnosis_by(examiner: suite.App, backend: str) -> dict[str, object] | None:
    answer = examiner.ask("--doctor", "--backend", backend, "--json").stdout
    return json.loads(answer) if answer else None


def case_for(diagnosis: dict[str, object] | None) -> str:
    gpu = gpu_in(diagnosis)
    suits_medium = (
        gpu is not None
        and gpu["usable"]
        and not gpu.get("stand_in")
        and gpu["fp32_per_fp64"] <= MAX_FP32_PER_FP64
        and gpu["free_bytes"] >= MEDIUM_BYTES
    )
    return "medium" if suits_medium else "small"


def usual_case(machine: Machine, examiner: suite.App | None) -> str:
    """A machine file's word counts, since this may be a login node."""
    if machine.gpus or examiner is None:
        return "medium" if machine.gpus else "small"
    return case_for(diagnosis_by(examiner, machine.backend))


def rank_counts(options: Namespace, machine: Machine) -> list[int]:
    """With --all-gpus, and nothing else that sets the ranks, also one for each GPU of this node."""
    ranks = options.ranks or (machine.ranks_per_node if options.each_node else 0) or 1
    is_set = (
        options.ranks or options.machine or options.tender or options.slurm or options.each_node
    )
    examiner = suite.examiner() if options.all_gpus and not is_set else None
    gpu = gpu_in(diagnosis_by(examiner, machine.backend)) if examiner else None
    return sorted({ranks, gpu["visible"] if gpu and gpu["usable"] else ranks})


def chosen_cases(options: Namespace, machine: Machine) -> list[tuple[suite.App, str]]:
    if options.tender and (options.apps or options.case):
        raise AssayError("a tender names its own mini-apps and cases")
    examiner = suite.examiner() if len(options.apps) != 1 or not options.case else None
    if options.tender:
        pairs = [
            (suite.app_named(item.app), item.case) for item in read_tender(options.tender).items
        ]
    else:
        apps = [suite.app_named(name) for name in options.apps] or list(suite.all_apps().values())
        cases = options.case or [usual_case(machine, examiner)]
        pairs = [(app, case) for case in cases for app in apps if case in app.cases()]
        pairs += [(apps[0], case) for case in cases if all(case != found for _, found in pairs)]
        pairs += [
            (app, cases[0])
            for app in apps
            if options.apps and all(app != found for found, _ in pairs)
        ]
    for app, case in pairs:
        if case not in app.cases():
            raise AssayError(f"{app.name} has no case '{case}'; `assay list` shows them")
    return sorted(dict.fromkeys(pairs), key=lambda pair: pair[0] != examiner)


def planned_runs(options: Namespace, machine: Machine) -> list[Run]:
    if options.each_gpu and (not machine.gpus or options.ranks not in (None, 1)):
        raise AssayError(
            "--each-gpu runs one rank on each, and needs a machine file that gives gpus"
        )
    fans_out = options.each_node or options.each_gpu
    runs = options.runs or (read_tender(options.tender).runs if options.tender else 1)
    pairs, counts = chosen_cases(options, machine), rank_counts(options, machine)
    return [
        make_run(Request(app, case, ranks, tuple(options.passed_on), node, gpu, number), machine)
        for node in (machine.node_names() if fans_out else [""])
        for number in (range(1, runs + 1) if runs > 1 else [0])
        for gpu in (range(machine.gpus) if options.each_gpu else [None])
        for ranks in counts
        for app, case in pairs
    ]


def resumed_plan(options: Namespace) -> Plan:
    """With no other choices, it is the plan as it was. With any, they must all be the same."""
    if options.output is None:
        raise AssayError("--resume needs the folder, as --output")
    plan = load_plan(options.output.resolve())
    for run in plan.runs:
        if run.built != stamp_of(suite.app_named(run.app).program):
            raise AssayError(
                f"assay-{run.app} has been rebuilt since; start afresh in a new folder"
            )
    choices = "apps case ranks machine backend tender runs each_node each_gpu passed_on".split()  # noqa: SIM905
    if (
        any(getattr(options, name) for name in choices)
        and planned_runs(options, machine_of(options)) != plan.runs
    ):
        raise AssayError(
            f"{options.output} is for other runs; give the same options, or none but --output"
        )
    plan.machine = replace(plan.machine, time_limit=options.time_limit or plan.machine.time_limit)
    return plan


def carry_out(plan: Plan, how: str | None) -> list[Outcome]:
    with (plan.folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise AssayError(f"another `assay run` is at work in {plan.folder}") from error
        except OSError:
            pass  # many parallel file systems have no locks
        plan.save()
        left = [run for run in plan.runs if not plan.outcome(run).is_final]
        if how == "write":
            print(
                "\n".join(f"sbatch {shlex.quote(str(slurm.write_job(plan, run)))}" for run in left)
            )
            return []
        try:
            if left:
                (slurm.run_as_jobs if how else run_directly)(plan, left)
        except KeyboardInterrupt:
            say("interrupted")
    return [plan.settle(run) for run in plan.runs]


def row_of(outcome: Outcome) -> list[str]:
    result = outcome.result
    if result is None or result.rate is None:
        return [outcome.run.name, outcome.verdict, *"-----"]
    ends = [si(result.summary["fom"][end], "").replace(" ", "") for end in ("low", "high")]
    judged = [phase for phase in result.summary["phases"] if phase.get("fraction") is not None]
    longest = max(judged, key=lambda phase: phase["seconds"], default=None)
    return [
        outcome.run.name,
        outcome.verdict,
        si(result.rate, result.rate_unit),
        " to ".join(ends) if ends[0] != "-" else "-",
        si(result.seconds, "s"),
        si(result.joules, "J"),
        f"{longest['fraction']:.0%} of {longest['limit']}" if longest else "-",
    ]


def print_failures(outcomes: list[Outcome], folder: Path) -> Status:
    for outcome in outcomes:
        if outcome.detail:
            say(printable(f"{outcome.run.name}: {outcome.detail}"))
    print(f"\nThe results and logs are in {folder}")
    if not all(outcome.is_final for outcome in outcomes):
        print(f"To finish: assay run --resume --output {shlex.quote(str(folder))}")
    return gravest(outcome.status for outcome in outcomes)


def run(options: Namespace) -> Status:
    if options.resume:
        plan = resumed_plan(options)
    else:
        machine = machine_of(options)
        runs = planned_runs(options, machine)
        plan = Plan(new_folder(options.output, options.under), machine, runs)
    outcomes = carry_out(plan, options.slurm)
    if not outcomes:
        return Status.OK
    models = dict.fromkeys(outcome.result.model for outcome in outcomes if outcome.result)
    print(printable(f"Assay on {', '.join(models)}" if models else "Assay").join("\n\n"))
    heading = ["run", "result", "figure of merit", "95% interval", "time", "energy", "main phase"]
    print_table([heading, *map(row_of, outcomes)])
    return print_failures(outcomes, plan.folder)


def list_cases(_options: Namespace) -> Status:
    print_table([[app.name, " ".join(app.cases())] for app in suite.all_apps().values()])
    return Status.OK


def doctor(options: Namespace) -> Status:
    machine, examiner = machine_of(options), suite.examiner()
    if examiner is None:
        raise AssayError("none of the mini-apps that are built has the doctor", Status.CANNOT_RUN)
    command = [
        *machine.launch(options.ranks or 1, ""),
        str(examiner.program),
        "--doctor",
        "--backend",
        machine.backend,
    ]
    with machine.environment() as environment:
        done = subprocess.run(machine.prepared(command), env=environment, check=False)
    return Status.OK if done.returncode == 0 else Status.CANNOT_RUN
