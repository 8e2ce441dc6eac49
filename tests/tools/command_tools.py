"""Runs bin/assay, and makes results to give it."""

import json
import os
import shutil
import subprocess
from datetime import datetime, timedelta

import h5py
import numpy as np
from conftest import BIN, CACHE, LAUNCH_ENVIRONMENT, ROOT, Outcome

TEMPLATE = ROOT / "tests" / "command" / "data" / "format-1.h5"
SOURCE = {"fixed": "f0", "kernels": "k0"}


def environment(**more):
    return {
        **os.environ,
        **LAUNCH_ENVIRONMENT,
        "XDG_CACHE_HOME": str(CACHE),
        **more,
    }


def assay(folder, *arguments, program=BIN / "assay", **variables):
    done = subprocess.run(
        [program, *map(str, arguments)],
        cwd=folder,
        env=environment(**variables),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return Outcome(done.returncode, done.stdout, done.stderr)


def edit(path, change):
    with h5py.File(path, "r+") as file:
        summary = json.loads(file["summary"][()])
        change(summary)
        del file["summary"]
        file["summary"] = json.dumps(summary)


def fake(
    path,
    seconds=1.0,
    night=0,
    app="nbody",
    host="node1",
    gpus=1,
    source=SOURCE,
    slow_rank=0,
    change=None,
):
    """A copy of a real result. What passes 1 s is lost in the forces, on one rank."""
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(TEMPLATE, path)
    noise = np.linspace(0.998, 1.002, 6)

    def rewrite(summary):
        rank = summary["system"]["ranks"][0]
        cards = [
            {**rank, "host": host, "gpu": {**rank["gpu"], "uuid": f"GPU-{host}-{k}"}}
            for k in range(gpus)
        ]
        date = (datetime(2030, 1, 1) + timedelta(days=night)).isoformat() + "Z"
        summary.update(app=app, ranks=gpus, date=date, energy={"joules": 500 * seconds})
        summary["seconds"] = {
            "median": seconds,
            "low": seconds * noise[0],
            "high": seconds * noise[-1],
        }
        summary["system"].update(ranks=cards, source=source)
        work = {
            "flops": 2e13,
            "bytes": 1e9,
            "rate": 2e13,
            "fraction": 0.6,
            "limit": "fp64_fma",
            "unit": "flop/s",
        }
        summary["phases"] = [
            {"name": "forces", "seconds": seconds - 0.4, **work},
            {"name": "wait", "seconds": 0.4},
        ]
        if change:
            change(summary)

    edit(path, rewrite)
    forces = np.array([0.6 + (seconds - 1) * (rank == slow_rank) for rank in range(gpus)])
    with h5py.File(path, "r+") as file:
        del file["samples"]
        for name, times in {
            "": np.full(gpus, seconds),
            "phases/forces/": forces,
            "phases/wait/": seconds - forces,
        }.items():
            file[f"samples/{name}seconds"] = np.outer(times, noise)
    return path


def unverified(summary):
    summary.update(verified=False, fom=None)
    summary["checks"][0]["passed"] = False
