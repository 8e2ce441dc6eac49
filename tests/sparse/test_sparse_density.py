"""Density matrices against diagonalisation, and the files that they come from."""

import json
import lzma
import re
import struct

import numpy as np
import pytest
import scipy.linalg
from conftest import ROOT
from sparse_tools import block_norms, run_for_matrices

DATA = ROOT / "tests" / "sparse" / "data"
WIRE = json.loads((DATA / "values.json").read_text())


def wire_options(folder, kind):
    options = ["--blocks", DATA / "water_wire12.blocks", "--electrons", WIRE["electrons"]]
    for option, matrix in (("--hamiltonian", "H"), ("--overlap", "S")):
        name = WIRE["files"][matrix][kind]
        (folder / name).write_bytes(lzma.decompress((DATA / f"{name}.xz").read_bytes()))
        options += [option, name]
    return options


def by_diagonalisation(h, s, electrons):
    inverse = np.linalg.inv(np.linalg.cholesky(s))
    occupied = inverse.T @ np.linalg.eigh(inverse @ h @ inverse.T)[1][:, : electrons // 2]
    return 2 * occupied @ occupied.T


@pytest.mark.parametrize(
    ("kind", "method", "ranks"),
    [("csr", "trs4", 1), ("mtx", "sign", 1), ("mtx", "trs4", 3), ("csr", "trs4", 4)],
)
def test_cp2ks_water_wire(sparse, backend, kind, method, ranks):
    options = [*wire_options(sparse.folder, kind), "--filter", 1e-9, "--method", method]
    summary, found = run_for_matrices(sparse, {"density": (276, 276)}, *options, ranks=ranks)
    assert summary["values"]["band_energy"] == pytest.approx(WIRE["band_energy"], rel=0, abs=1e-7)
    assert summary["values"]["electrons"] == pytest.approx(96, rel=0, abs=1e-7)
    p = found["density"]
    assert [np.trace(p), np.linalg.norm(p)] == pytest.approx(
        [WIRE["trace"]["P"], WIRE["frobenius"]["P"]], rel=1e-8
    )
    starts = np.cumsum([0, *WIRE["block_sizes"]])
    assert (
        np.sum(block_norms(p, starts, starts) > 1e-4) == WIRE["blocks_with_norm_above"]["P"]["1e-4"]
    )


@pytest.mark.parametrize(
    ("molecules", "blocking", "method", "ranks"),
    [
        (1, "atoms", "trs4", 2),
        (7, "molecules", "sign", 2),
        (29, "molecules", "trs4", 4),
        (29, "atoms", "trs4", 1),
    ],
)
def test_generated_water(sparse, backend, molecules, blocking, method, ranks):
    options = [
        "tiny",
        "--molecules",
        molecules,
        "--blocking",
        blocking,
        "--method",
        method,
        "--filter",
        1e-10,
        "--repeat",
        1,
    ]
    shapes = dict.fromkeys(["hamiltonian", "overlap", "density"], (23 * molecules,) * 2)
    summary, found = run_for_matrices(sparse, shapes, *options, ranks=ranks)
    h, s = found["hamiltonian"], found["overlap"]
    assert (h == h.T).all() and (s == s.T).all()
    expected = by_diagonalisation(h, s, 8 * molecules)
    assert np.abs(found["density"] - expected).max() < 1e-8
    assert summary["values"]["band_energy"] == pytest.approx(np.sum(expected * h), rel=1e-9)


def test_one_wrong_element_fails_the_run(sparse, backend):
    outcome = sparse.run("tiny", "--inject-fault", "--json")
    assert outcome.status == 1
    assert {"idempotency", "commutator", "product"} <= outcome.failed_checks


RANDOM = np.random.default_rng(3).normal(size=(2, 9, 9))
H = np.diag(np.arange(9.0)) + 0.1 * (RANDOM[0] + RANDOM[0].T)
S = np.eye(9) + 0.05 * (RANDOM[1] + RANDOM[1].T)


def entries_of(matrix, keep=lambda i, j: True):
    return [(i + 1, j + 1, float(value)) for (i, j), value in np.ndenumerate(matrix) if keep(i, j)]


def as_csr(matrix, keep=lambda i, j: True):
    return "".join(f"{i:8d}{j:8d} {value:.17E}\n" for i, j, value in entries_of(matrix, keep))


def as_market(matrix, symmetry="symmetric"):
    body = as_csr(matrix, lambda i, j: i >= j or symmetry == "general")
    lines = body.count("\n")
    banner = f"%%MatrixMarket matrix coordinate real {symmetry}"
    return f"{banner}\n% made here\n{len(matrix)} {len(matrix)} {lines}\n{body}"


def as_binary(matrix):
    return b"".join(
        struct.pack("=iiidi", 16, *entry, 16) for entry in entries_of(matrix, lambda i, j: i <= j)
    )


def files(sparse, h, s=None, blocks="4\n3\n2\n", electrons=6):
    options = ["--electrons", electrons]
    for name, content in (("hamiltonian", h), ("overlap", s), ("blocks", blocks)):
        if content is not None:
            (sparse.folder / name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )
            options += [f"--{name}", name]
    return options


def test_matrices_as_programs_write_them(sparse):
    expected = np.sum(by_diagonalisation(H, S, 6) * H)
    dense = "%%MatrixMarket matrix array real symmetric\n9 9\n" + "".join(
        f"{value}\n" for value in H[np.triu_indices(9)]
    )
    for h, blocks in [
        (as_csr(H), "Block sizes for 3 atoms\n4, 3\r\n\r\n2"),
        (as_csr(H, lambda i, j: i <= j), None),
        (as_binary(H), "9"),
        (as_market(H, "general"), "1 " * 9),
        ("\ufeff" + as_market(H).upper().replace("E-", "D-").replace("\n", "\r\n\r\n"), None),
        (
            "row,column,value\n" + "".join(f"{i},{j},{value}\n" for i, j, value in entries_of(H)),
            None,
        ),
        (dense, None),
        (as_market(H, "hermitian"), None),
        (as_market(H + 1e-7 * (RANDOM[1] - RANDOM[1].T), "general"), "2 " * 4 + "1"),
    ]:
        values = sparse.verified(*files(sparse, h, as_market(S), blocks))["values"]
        assert values["band_energy"] == pytest.approx(expected, abs=1e-8)


def steep_problem(sparse, width):
    """A chain with an overlap of condition 300, and levels that reach `width` hartree, as a tight
    basis has. Its blocks fall off with distance, so the filter drops some."""
    distance = np.abs(np.subtract.outer(*[np.arange(100)] * 2))
    s = 0.9**distance
    orthogonal = np.diag(np.tile([-20, 1, 10, width**0.5, width], 20)) + 0.5**distance
    root = scipy.linalg.sqrtm(s).real
    options = files(sparse, as_market(root @ orthogonal @ root), as_market(s), "5 " * 20, 40)
    return options, 2 * np.linalg.eigvalsh(orthogonal)[:20].sum()


def test_a_filter_too_loose_for_the_matrices_fails_and_names_one_that_does(sparse, backend):
    options, energy = steep_problem(sparse, 1e6)
    message = sparse.refused(*options, "--filter", 1e-6, status=1, ranks=2)
    better = re.search(r"--filter (\S+) should do", message)[1]
    summary = sparse.verified(*options, "--filter", better)
    assert summary["values"]["band_energy"] == pytest.approx(energy, abs=3e-3)
    assert max(check["tolerance"] for check in summary["checks"][:4]) <= 3e-3


def test_the_default_filter_is_tightened_until_it_does(sparse, backend):
    options, energy = steep_problem(sparse, 1e8)
    summary = sparse.verified(*options)
    assert summary["parameters"]["filter"] < 1e-9
    assert summary["values"]["band_energy"] == pytest.approx(energy, abs=1e-4)


@pytest.mark.parametrize("method", ["trs4", "sign"])
@pytest.mark.parametrize(("scale", "electrons"), [(1, 2), (1, 16), (1, 18), (1e4, 8)])
def test_an_orthogonal_basis_at_any_filling(sparse, method, scale, electrons):
    options = files(sparse, as_market(scale * H), electrons=electrons)
    values = sparse.verified(*options, "--method", method)["values"]
    assert values["band_energy"] == pytest.approx(
        2 * scale * np.linalg.eigvalsh(H)[: electrons // 2].sum(), abs=1e-7 * scale
    )


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ({"h": as_market(H).rsplit("\n", 2)[0]}, "promises 45 entries, and there are fewer"),
        ({"h": as_csr(H, lambda i, j: i <= j).rsplit("\n", 3)[0]}, "is it a whole .csr file"),
        ({"h": as_binary(H)[:-3]}, "record 45 is cut short"),
        ({"h": as_market(np.triu(H), "general")}, "is not symmetric"),
        ({"h": as_csr(H) + "2 1 0.5\n"}, "gives element (2, 1) twice"),
        ({"h": as_csr(H) + "0 1 0.5\n"}, "hamiltonian:82: '0' must be a whole number from 1"),
        ({"h": as_csr(H) + "3 1 NaN\n"}, "not a finite number"),
        ({"h": as_market(H).replace("real", "complex")}, "a complex Matrix Market file"),
        ({"h": "no numbers here\n"}, "has no entries"),
        ({"h": as_csr(H), "s": as_csr(np.eye(8))}, "has 9 rows, and overlap has 8"),
        ({"h": as_csr(H), "s": as_csr(S - np.eye(9))}, "not positive definite"),
        ({"h": as_csr(H), "s": as_csr(np.ones((9, 9)))}, "not positive definite"),
        ({"h": as_csr(H), "s": as_csr(-np.eye(9))}, "not positive definite"),
        ({"h": as_csr(H), "blocks": "4 4"}, "add up to 8, and the Hamiltonian has 9"),
        ({"h": as_csr(H), "blocks": "4\n0\n5"}, "blocks:2: a block size"),
        ({"h": as_csr(H), "electrons": 7}, "must be even"),
        ({"h": as_csr(H), "electrons": 20}, "at most 18"),
    ],
    ids=range(17),
)
def test_bad_matrices(sparse, inputs, expected):
    assert expected in sparse.refused(*files(sparse, **inputs))


@pytest.mark.parametrize(("method", "ranks"), [("trs4", 1), ("sign", 1), ("trs4", 2)])
def test_a_system_with_no_gap_is_an_error(sparse, backend, method, ranks):
    """A ring of 4n sites at half filling has two states at the Fermi level, and room for one."""
    ring = np.roll(np.eye(64), 1, axis=0)
    options = files(sparse, as_market(-ring - ring.T), blocks="4 " * 16, electrons=64)
    assert "there is no gap" in sparse.refused(*options, "--method", method, ranks=ranks)


def test_a_dry_run_plans_past_32_bits(sparse):
    options = ["large", "--molecules", 2_000_000, "--ranks", 4099, "--dry-run", "--json"]
    plan = sparse.run(*options).summary["plan"]
    assert plan["decomposition"] == "a grid of 1 x 4099 ranks"
    assert plan["device_bytes"] > 2_000_000 * 560 * 23 * 23 * 8 / 4099
