"""Fills the tests' cache of limits. Measuring them would take seconds for each layout of ranks.

tests/limits has a cache of its own, and so tests the measuring.
"""

import itertools
import json

LAYOUTS = [(rank, ranks) for ranks in range(1, 17) for rank in range(ranks)]


def fingerprint(key):
    """FNV-1a, as in common/base/json.c."""
    value = 0xCBF29CE484222325
    for byte in json.dumps(key, sort_keys=True, separators=(",", ":")).encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:016x}"


def copy_to_other_layouts(folder):
    """From the one entry that has been measured. The excess keeps any run from measuring again."""
    (measured,) = (json.loads(path.read_text()) for path in folder.glob("limits-*.json"))
    hosts = [measured["for"]["host"], "other"]
    cores = measured["for"]["threads"]
    counts = {1, 2, 3, 4, *(max(cores // ranks, 1) for _, ranks in LAYOUTS)}
    for host, (rank, ranks), threads in itertools.product(hosts, LAYOUTS, counts):
        key = {**measured["for"], "host": host, "threads": threads}
        key |= {"node_rank": rank, "node_ranks": ranks, "sharers": ranks}
        entry = {**measured, "excess": 1e6, "for": key}
        (folder / f"limits-{fingerprint(key)}.json").write_text(json.dumps(entry))
