"""The formulas of docs/scaling.md, against what the ranks count."""

import math
import re

import numpy as np
import pytest
from conftest import slow

pytestmark = pytest.mark.parametrize("ranks", [slow(2), 5, slow(8)])


def counted(program, ranks, *arguments):
    """The summary, and the mean traffic of a rank."""
    summary = program.verified(*arguments, "--repeat", 1, "--warmup", 0, ranks=ranks)
    each = [rank["traffic"] for rank in summary["system"]["ranks"]]
    return summary, {key: np.mean([one[key] for one in each]) for key in each[0]}


def layout(summary):
    return [int(number) for number in re.findall(r"\d+", summary["plan"]["decomposition"])]


def test_nbody(nbody, ranks):
    summary, traffic = counted(nbody, ranks, "tiny")
    assert traffic["sums"] == summary["values"]["block_steps"] + 1
    assert traffic["summed_bytes"] == 56 * (summary["values"]["particle_steps"] + 300)


def test_eri(eri, ranks):
    traffic = counted(eri, ranks, "tiny", "--density", "inverse-overlap")[1]
    assert (traffic["sums"], traffic["summed_bytes"]) == (2, 16 * 38**2)


def test_fft(fft, ranks):
    summary, traffic = counted(fft, ranks, "--cell", 9, "--grid", 40, "--task", "hartree")
    waves = 40 * 40 * 21
    assert traffic["bytes"] == pytest.approx(2 * 16 * waves / ranks * (1 - 1 / ranks))
    assert traffic["messages"] == 2 * layout(summary)[-1] * (ranks - 1)


def test_dense(dense, ranks):
    traffic = counted(dense, ranks, "tiny", "--occupied", 80, "--virtual", 4)[1]
    visits = (ranks - 1) / 2 + (ranks % 2 == 0) / 4
    assert traffic["bytes"] == pytest.approx(8 * 272 * 80 * 4 / ranks * visits)
    assert traffic["summed_bytes"] == pytest.approx(8 * 8 * 272**2, rel=1e-4)
    assert traffic["messages"] == pytest.approx(80 / ranks / max(80 // ranks // 16, 1) * visits)


def test_sparse(sparse, ranks):
    summary, traffic = counted(sparse, ranks, "tiny", "--molecules", 32, "--blocking", "molecules")
    peers = summary["values"]["multiplications"] * (sum(layout(summary)) - 2)
    matrix = 32 * summary["values"]["blocks_a_row"] * 24**2 * 8
    assert traffic["bytes"] == pytest.approx(peers * matrix / ranks, rel=0.15)
    assert traffic["messages"] == pytest.approx(2 * peers, rel=0.25)


def test_stencil(stencil, ranks):
    summary, traffic = counted(stencil, ranks, "tiny", "--grid", 40, "--band-groups", 1)
    cuts = [parts for parts in layout(summary)[:3] if parts > 1]
    faces = sum(2 * 40**2 * parts / math.prod(cuts) for parts in cuts)
    assert traffic["bytes"] == pytest.approx(4 * 8 * faces * (20 * 12 + 380), rel=0.15)
    assert traffic["messages"] == pytest.approx(4 * 2 * len(cuts) * 90, rel=0.35)


def test_tree(tree, ranks):
    options = ["--particles", 200000, "--model", "galaxies", "--theta", 0.6, "--eps", 0.005]
    traffic = counted(tree, ranks, *options, "--t-end", 0)[1]
    each = 200000 / ranks
    trees = traffic["bytes"] - 64 * each * (1 - 1 / ranks)
    assert 300 < trees / each ** (2 / 3) < 1200
    assert traffic["messages"] == 4 * (ranks - 1)
