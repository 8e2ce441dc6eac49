"""Multiplications against NumPy: any shapes, transposes, filters and grids of ranks."""

import json

import numpy as np
import pytest
from sparse_tools import (
    block_norms,
    block_starts,
    dbcsr_random,
    filtered_product,
    perf_text,
    run_for_matrices,
)

# A tile's side and the kernel follow from the longest block.
SHAPES = {
    "5": [[(1, 5)]] * 3,
    "1-to-8": [
        [(2, 1), (1, 8)],
        [(1, 3), (1, 7)],
        [(1, 2), (1, 4), (1, 5), (1, 6), (1, 7), (1, 8)],
    ],
    "13": [[(1, 13)]] * 3,
    "atoms": [[(1, 13), (2, 5)]] * 3,
    "13x13x15": [[(1, 13)], [(1, 13)], [(1, 15)]],
    "23": [[(1, 23)]] * 3,
    "23-and-4": [[(1, 23), (1, 4)], [(1, 9), (1, 17)], [(1, 24), (1, 1)]],
    "32": [[(1, 32)], [(1, 25)], [(1, 31)]],
    "32-and-6": [[(1, 32), (1, 6)], [(1, 11), (1, 26)], [(1, 6), (1, 20), (1, 32)]],
    "above-80": [[(1, 97), (1, 5)], [(1, 33), (1, 81)], [(1, 100), (1, 2)]],
}
SMALL = {"lengths": [40, 30, 50], "sizes": SHAPES["atoms"], "absent": [0.3, 0.3, 0.5]}
VARIANTS = [
    pytest.param("plain", id="cpu-plain"),
    *(pytest.param(name, marks=pytest.mark.gpu, id=f"gpu-{name}") for name in ("plain", "warps")),
]


def compare_with_numpy(sparse, sizes, seed, ranks, *options):
    random = np.random.default_rng(seed)
    longest = [max(size for _, size in pairs) for pairs in sizes]
    lengths = [int(size * random.integers(3, 8 if size > 32 else 22)) for size in longest]
    lengths[0] += seed % 2  # cuts the last block short
    absent = random.choice([0, 0.5, 0.85], 3).tolist()
    transposes = ["NN", "TN", "NT", "TT"][seed % 4]
    alpha, beta = [(1, 0), (-0.7, 1), (2, -0.3)][seed % 3]
    (sparse.folder / "t.perf").write_text(
        perf_text(lengths, sizes, absent, transposes, alpha, beta)
    )

    m, n, k = map(block_starts, lengths, sizes)
    a, b = (
        dbcsr_random(columns, rows, fraction, number).T
        if form == "T"
        else dbcsr_random(rows, columns, fraction, number)
        for rows, columns, fraction, number, form in zip(
            (m, k), (k, n), absent, (12341315, 12341316), transposes, strict=False
        )
    )
    c = dbcsr_random(m, n, absent[2], 12341314)
    # A filter that skips a good share of the products, and drops some blocks.
    a_norms, b_norms = block_norms(a, m, k), block_norms(b, k, n)
    typical = (
        a_norms[a_norms > 0].mean()
        * b_norms[b_norms > 0].mean()
        * np.count_nonzero(a_norms)
        / len(m)
    )
    eps = 0.5 * typical * (seed % 5 < 2)
    expected, possible, made = filtered_product(a, b, c, alpha, beta, eps, m, n, k)

    summary, found = run_for_matrices(
        sparse, {"c": c.shape}, "t.perf", "--filter", eps, *options, ranks=ranks
    )
    assert np.abs(found["c"] - expected).max() <= 1e-13 * np.abs(a @ b).max()
    values = summary["values"]
    flops = 2 * np.einsum("ikj,i,k,j", made, np.diff(m), np.diff(k), np.diff(n))
    assert (values["products"], values["flops"]) == (2 * made.sum(), 2 * flops)
    assert values["filtered_products"] == 2 * (possible.sum() - made.sum())
    assert values["marketing_flops"] == 2 * 2 * np.prod(lengths)
    assert sum(row["flops"] for row in summary["tables"]["shapes"]) == values["flops"]
    assert (values["bytes_sent"] > 0) == (ranks > 1)
    assert values["flops"] / ranks <= values["busiest_rank_flops"] <= values["flops"]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("divided", [False, True], ids=["whole", "divided"])
def test_any_shape(sparse, backend, shape, divided):
    seed = 2 * list(SHAPES).index(shape) + 7 * divided
    compare_with_numpy(sparse, SHAPES[shape], seed, [2, 3, 4][seed % 3] if divided else 1)


@pytest.mark.parametrize(
    ("ranks", "columns", "seed"), [(5, 5, 1), (6, 3, 3), (6, 2, 6), (3, 1, 11), (9, 3, 15)]
)
def test_any_grid_of_ranks(sparse, ranks, columns, seed):
    compare_with_numpy(sparse, SHAPES["23-and-4"], seed, ranks, "--grid-columns", columns)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("shape", ["atoms", "32-and-6"])
def test_variants(sparse, variant, shape):
    compare_with_numpy(sparse, SHAPES[shape], 1, 1, "--variant", variant)


def checksums_of_small():
    m, n, k = map(block_starts, SMALL["lengths"], SMALL["sizes"])
    c = dbcsr_random(m, k, 0.3, 12341315) @ dbcsr_random(k, n, 0.3, 12341316)
    c += dbcsr_random(m, n, 0.5, 12341314)
    i, j = np.indices(c.shape) + 1
    return [np.sum(c**2), np.sum(c * np.log(i * j))]


def test_a_files_checksums_are_checked(sparse):
    checksums = checksums_of_small()
    text = perf_text(**SMALL, checksums=checksums)
    for form in (
        text,
        perf_text(**SMALL, checksums=checksums, rma="T"),
        text.upper().replace("\n", "\r\n\r\n"),
        text.replace("\nT\n", "\n  .true. ! yes\n").replace("0.3d0", "30"),
    ):
        (sparse.folder / "t.perf").write_bytes(form.encode())
        values = sparse.verified("t.perf")["values"]
        assert [values["checksum"], values["position_checksum"]] == pytest.approx(
            checksums, rel=1e-13
        )
    (sparse.folder / "t.perf").write_text(
        perf_text(**SMALL, checksums=[checksums[0], 1.0001 * checksums[1]])
    )
    outcome = sparse.run("t.perf", "--json")
    assert (outcome.status, outcome.failed_checks) == (1, {"position_checksum"})


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"operation": ["dbcsr_add"]}, "any operation but dbcsr_multiply"),
        ({"symmetries": "NSN"}, "symmetric storage"),
        ({"type": [7]}, "single precision or complex"),
        ({"limits": [2, 9, 0, 0, 0, 0]}, "limits on rows"),
        ({"retain": "T"}, "retaining the sparsity"),
        ({"repetitions": ["many"]}, "expected the repetitions"),
        ({"blocks": [1, 5]}, "expected a multiplicity"),
        ({"more": [1]}, "follows the last checksum"),
        ({"grid columns": [2]}, "cannot make a grid of 2 columns"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(sparse, changes, expected):
    (sparse.folder / "t.perf").write_text(perf_text(**SMALL, **changes))
    assert expected in sparse.refused("t.perf")


def test_empty_operands_and_empty_ranks(sparse, backend):
    (sparse.folder / "t.perf").write_text(
        perf_text([5, 5, 5], SHAPES["5"], [1, 0, 0], "TN", beta=0)
    )
    values = sparse.verified("t.perf", ranks=4)["values"]
    assert (values["products"], values["checksum"]) == (0, 0)


@pytest.mark.parametrize("task", ["multiply", "products"])
def test_the_band_product(sparse, backend, task):
    """Long enough that a thread block takes many tiles. C starts full of NaN in each repetition."""
    options = [
        "--task",
        task,
        "--rows",
        1003,
        "--band",
        9,
        "--block-sizes",
        "17,23",
        "--repeat",
        2,
        "--warmup",
        0,
    ]
    assert sparse.verified(*options, ranks=2)["values"]["products"] == 1003 * 81
    outcome = sparse.run(*options, "--inject-fault", "--json")
    assert (outcome.status, "product" in outcome.failed_checks) == (1, True)


def test_tuning_is_saved_used_and_recorded(sparse, backend):
    options = ["--task", "products", "--rows", 40, "--block-sizes", "3,11,14", "--repeat", 1]
    tuned = sparse.verified(*options, "--tune")
    note = next(note for note in tuned["notes"] if "is saved in " in note)
    path = sparse.folder / note.split("is saved in ")[1]
    try:
        saved = json.loads(path.read_text())
        times = {row["launch"]: row["microseconds"] for row in tuned["tables"]["launches"]}
        assert (len(times) > 1, times[saved["launch"]]) == (True, min(times.values()))
        for launch in times:
            path.write_text(json.dumps(saved | {"launch": launch}))
            assert any(
                f"'{launch}', as tuned" in note for note in sparse.verified(*options)["notes"]
            )
        other = sparse.verified(*options, "--block-sizes", 12)
        assert not any("launch" in note for note in other["notes"])
    finally:
        path.unlink()
