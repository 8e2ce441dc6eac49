"""Reference data, and direct sums in NumPy that share nothing with the program."""

import json
from pathlib import Path

import h5py
import numpy as np

DATA = Path(__file__).parents[1] / "nbody" / "data"
REFERENCE = json.loads((DATA / "values.json").read_text())["cases"]
FIELD_NAMES = {"pot": "Potential", "acc": "Acceleration", "jerk": "Jerk", "snap": "Snap"}


def read_fields(summary, folder):
    with h5py.File(folder / summary["parameters"]["output"]) as result:
        return {name: dataset[()] for name, dataset in result["fields"].items()}


def save_table(path, table):
    np.savetxt(path, table, fmt="%.17g")
    return path


def final_table(program, table, *options, ranks=1):
    save_table(program.folder / "in.txt", table)
    summary = program.verified(
        "in.txt", "--snapshot", "out.txt", "--overwrite", *options, ranks=ranks
    )
    return np.loadtxt(program.folder / "out.txt", ndmin=2), summary


def random_table(seed, count, massless=0):
    random = np.random.default_rng(seed)
    table = random.normal(scale=0.5, size=(count, 7))
    table[:, 0] = random.uniform(0.1, 2, count) / count
    table[random.choice(count, massless, replace=False), 0] = 0
    return table


def direct_sums(table, eps):
    """Each quantity of FIELD_NAMES, and the sum of the sizes of its pair terms."""
    mass, x, v = table[:, 0], table[:, 1:4], table[:, 4:7]
    d, u = x[None] - x[:, None], v[None] - v[:, None]
    s = (d * d).sum(axis=2, keepdims=True) + eps**2
    s[np.diag_indices(len(mass))] = np.inf
    strength = mass[None, :, None] / s**1.5
    alpha = (d * u).sum(axis=2, keepdims=True) / s
    terms = {"pot": -mass[None, :, None] / np.sqrt(s), "acc": strength * d}
    terms["jerk"] = strength * u - 3 * alpha * terms["acc"]
    a = terms["acc"].sum(axis=1)
    b = a[None] - a[:, None]
    beta = (u * u + d * b).sum(axis=2, keepdims=True) / s + alpha**2
    terms["snap"] = strength * b - 6 * alpha * terms["jerk"] - 3 * beta * terms["acc"]
    return {
        name: (term.sum(axis=1), np.linalg.norm(term, axis=2).sum(axis=1))
        for name, term in terms.items()
    }


def energies(table, eps=0.0):
    kinetic = 0.5 * (table[:, :1] * table[:, 4:7] ** 2).sum()
    return kinetic, 0.5 * table[:, 0] @ direct_sums(table, eps)["pot"][0][:, 0]
