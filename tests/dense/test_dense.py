"""assay-dense against PySCF, NumPy and ScaLAPACK."""

import json

import h5py
import numpy as np
import pytest
from conftest import ROOT, seeds
from stencil_tools import listed, run_for_fields

DATA = ROOT / "tests" / "dense" / "data"
WATER = DATA / "water_ccpvdz.h5"
REFERENCE = json.loads((DATA / "values.json").read_text())["from_file"]


def hartree(value):
    return pytest.approx(value, rel=1e-11, abs=5e-11)


@pytest.mark.parametrize(("points", "ranks"), [(8, 1), (16, 2), (32, 3), (64, 6), (128, 1)])
def test_pyscfs_water(dense, backend, points, ranks):
    values = dense.verified(WATER, "--points", points, ranks=ranks)["values"]
    assert values["rpa_energy"] == hartree(REFERENCE["direct_rpa_by_points"][str(points)])
    for name in ("", "_opposite_spin", "_same_spin"):
        assert values["mp2" + (name or "_energy")] == hartree(REFERENCE["ri_mp2" + name])


def test_the_default_quadrature_is_converged(dense):
    energy = dense.verified(WATER)["values"]["rpa_energy"]
    assert energy == pytest.approx(REFERENCE["direct_rpa_exact"], abs=1e-8)


def test_waters_response_matrices(dense, backend):
    frequencies = listed([q["omega"] for q in REFERENCE["Q"]])
    summary, fields = run_for_fields(dense, WATER, "--task", "rpa", "--frequencies", frequencies)
    for found, q in zip(summary["tables"]["frequencies"], REFERENCE["Q"], strict=True):
        assert found["trace"] == hartree(q["trace"])
        assert found["log_determinant"] == hartree(q["logdet_1_plus_Q"])
    response = fields["factor"] @ fields["factor"].T - np.eye(84)
    assert np.linalg.norm(response) == hartree(REFERENCE["Q"][-1]["frobenius"])
    assert summary["values"]["rpa_energy"] is None


def save(folder, **datasets):
    with h5py.File(folder / "t.h5", "w") as file:
        for name, data in datasets.items():
            file[name] = data
    return "t.h5"


def random_tensor(random, auxiliary, occupied, virtual):
    return {
        "B": random.normal(size=(auxiliary, occupied, virtual)) / np.sqrt(occupied * virtual * 20),
        "eps_occ": random.uniform(-2, -0.3, occupied),
        "eps_virt": random.uniform(0.1, 3, virtual),
    }


def rpa_by_excitations(tensor):
    """The plasmon formula, which needs no quadrature."""
    gaps = (tensor["eps_virt"] - tensor["eps_occ"][:, None]).ravel()
    b = tensor["B"].reshape(len(tensor["B"]), -1)
    excitations = np.linalg.svd(np.vstack([np.diag(gaps), 2 * b * np.sqrt(gaps)]))[1]
    return (excitations.sum() - gaps.sum()) / 2 - np.sum(b**2)


@pytest.mark.parametrize(
    ("gap", "core", "coupling", "ranks"),
    [(1e-7, 1, 1, 1), (1e-3, 2, 1, 3), (0.5, 3000, 1, 2), (0.5, 1, 300, 1), (40, 41, 1e-2, 1)],
)
def test_the_default_quadrature_fits_any_gaps(dense, backend, gap, core, coupling, ranks):
    tensor = random_tensor(np.random.default_rng(5), 30, 3, 7)
    tensor["eps_occ"] = np.array([-core, -2 * gap, -gap / 2])
    tensor["eps_virt"] = gap / 2 + np.linspace(0, 3, 7) ** 2
    tensor["B"] *= coupling
    summary = dense.verified(save(dense.folder, **tensor), "--task", "rpa", ranks=ranks)
    assert summary["values"]["rpa_energy"] == pytest.approx(
        rpa_by_excitations(tensor), rel=1e-9, abs=2e-10
    )
    assert "quadrature" in {check["name"] for check in summary["checks"]}


def test_points_that_the_user_chose_get_a_bound_on_their_error(dense):
    tensor = random_tensor(np.random.default_rng(5), 30, 3, 7)
    tensor["eps_virt"][0] = tensor["eps_occ"].max() + 1e-4
    summary = dense.verified(save(dense.folder, **tensor), "--points", 12)
    error = abs(summary["values"]["rpa_energy"] - rpa_by_excitations(tensor))
    assert 1e-4 < error < summary["values"]["quadrature_error_bound"]
    assert any("too few for these gaps" in note for note in summary["notes"])


def numpy_energies(tensor, points):
    b, gaps = tensor["B"], tensor["eps_virt"] - tensor["eps_occ"][:, None]
    v = np.tensordot(b, b, (0, 0))
    mp2 = -np.sum(v * (2 * v - v.transpose(0, 3, 2, 1)) / np.add.outer(gaps, gaps))
    rpa = 0
    for t, weight in zip(*np.polynomial.legendre.leggauss(points), strict=True):
        s = (b * np.sqrt(4 * gaps / (gaps**2 + (0.5 * (1 + t) / (1 - t)) ** 2))).reshape(len(b), -1)
        levels = np.linalg.eigvalsh(s @ s.T)
        rpa += weight / (1 - t) ** 2 * np.sum(np.log1p(levels) - levels) / (2 * np.pi)
    return {"rpa_energy": hartree(rpa), "mp2_energy": hartree(mp2)}


@pytest.mark.parametrize(
    ("shape", "ranks", "variant"),
    [
        ((1, 1, 1), 2, "tuned"),
        ((37, 3, 70), 4, "tuned"),
        ((13, 7, 33), 5, "plain"),
        ((150, 67, 5), 1, "tuned"),
        ((90, 99, 3), 2, "tuned"),
        ((60, 139, 2), 4, "tuned"),
    ],
    ids=str,
)
def test_random_tensors_against_numpy(dense, backend, shape, ranks, variant):
    tensor = random_tensor(np.random.default_rng(ranks), *shape)
    options = [save(dense.folder, **tensor), "--points", 5, "--variant", variant]
    values = dense.verified(*options, ranks=ranks)["values"]
    assert {name: values[name] for name in ("rpa_energy", "mp2_energy")} == numpy_energies(
        tensor, 5
    )


@pytest.mark.parametrize(("shape", "ranks"), [((7, 5, 40), 2), ((300, 40, 37), 1)], ids=str)
def test_generated_tensors_have_their_closed_formulas(dense, backend, shape, ranks):
    sizes = ["--auxiliary", shape[0], "--occupied", shape[1], "--virtual", shape[2]]
    summary = dense.verified("tiny", *sizes, ranks=ranks)
    assert {check["name"] for check in summary["checks"]} >= {"rpa_formula", "mp2_formula"}
    assert 0 > summary["values"]["mp2_same_spin"] > summary["values"]["mp2_opposite_spin"]


TENSOR = random_tensor(np.random.default_rng(0), 6, 2, 3)


def test_tensors_as_people_save_them(dense):
    single = {name: data.astype("f4").astype("f8") for name, data in TENSOR.items()}
    for datasets in [
        {name: data.astype(">f4") for name, data in single.items()},
        {**single, "B": single["B"].reshape(6, 6), "notes": "made by hand"},
        {"b": single["B"], "EPS_OCC": single["eps_occ"][:, None], "Eps_Virt": [single["eps_virt"]]},
    ]:
        energy = dense.verified(save(dense.folder, **datasets), "--task", "mp2")["values"][
            "mp2_energy"
        ]
        assert energy == numpy_energies(single, 1)["mp2_energy"]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"B": None}, "no dataset B"),
        ({"B": TENSOR["B"].T}, "as Fortran writes"),
        ({"B": TENSOR["B"].transpose(0, 2, 1)}, "auxiliary x 2 x 3"),
        ({"B": TENSOR["B"] + 1j}, "real numbers"),
        ({"B": TENSOR["B"] * [[1], [np.nan]]}, "B holds"),
        ({"eps_occ": [-1, 5]}, "no gap"),
        ({"eps_virt": []}, "has 0 energies"),
    ],
    ids=range(7),
)
def test_bad_tensors(dense, changes, expected):
    datasets = {name: data for name, data in {**TENSOR, **changes}.items() if data is not None}
    assert expected in dense.refused(save(dense.folder, **datasets), ranks=2)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["cut.h5"], "not a whole HDF5 file"),
        (["tiny", "--tensor", WATER], "give either"),
        (["--task", "pdgemm", "--size", "4,5"], "m,n,k"),
        (["--task", "pdsyrk", "--transpose", "b"], "has no B"),
        (["--task", "pdgemm", "--process-grid", "2,2"], "product is the 1 rank"),
    ],
)
def test_bad_usage(dense, arguments, expected):
    (dense.folder / "cut.h5").write_bytes(WATER.read_bytes()[:30000])
    assert expected in dense.refused(*arguments)


@pytest.mark.parametrize("seed", seeds(16))
def test_random_products_against_scalapack(dense, backend, seed):
    random = np.random.default_rng(seed)
    grid = [(1, 1), (2, 2), (1, 3), (3, 2), (1, 1), (2, 1), (1, 1)][seed % 7]
    symmetric, resident = seed % 2, seed // 2 % 2
    sizes = random.choice([1, 37, 300, 701, 1300], 3 - symmetric, p=[0.1, 0.2, 0.2, 0.2, 0.3])
    options = ["--task", ["pdgemm", "pdsyrk"][symmetric], "--size", listed(sizes)]
    options += ["--transpose", random.choice(["none", "a", "b", "both"][: 4 - 2 * symmetric])]
    options += ["--triangle", random.choice(["upper", "lower"])] * symmetric
    options += ["--alpha", -1.5, "--beta", random.choice([0, 0.7]), "--process-grid", listed(grid)]
    options += [
        "--blocks",
        listed(random.choice([1, 5, 64, 999], 2)),
        "--panel",
        random.choice([100, 600]),
    ]
    options += ["--resident", ["false", "true"][resident], "--repeat", 2]
    options += [
        "--device-memory",
        random.choice([2e6, 1e9]),
        *["--variant", "plain"] * (seed % 5 == 4),
    ]
    checks = dense.verified(*options, ranks=grid[0] * grid[1])["checks"]
    assert {check["name"] for check in checks} >= {"all_elements", "scalapack"}


@pytest.mark.parametrize("task", ["pdgemm", "pdsyrk"])
def test_variants_and_grids_do_the_same_product(dense, task):
    def norm(*options, ranks):
        summary = dense.verified("--task", task, "--size", 203, *options, ranks=ranks)
        return summary["values"]["projection_norm"]

    assert norm("--variant", "scalapack", "--blocks", 7, ranks=4) == hartree(norm(ranks=1))


@pytest.mark.parametrize("resident", ["true", "false"])
def test_a_very_long_factor(dense, backend, resident):
    options = ["--size", "91,70001", "--beta", 0.5, "--resident", resident]
    assert "other_triangle" in json.dumps(dense.verified("--task", "pdsyrk", *options)["checks"])


def test_matrices_larger_than_the_device_stream_through_it(dense, backend):
    options = ["--task", "pdgemm", "--size", 1500, "--resident", "false", "--device-memory", 5e6]
    held = dense.verified(*options)["system"]["ranks"][0]["device_bytes"]
    assert held <= 2 * 5e6 < 8 * 1500**2


@pytest.mark.parametrize(
    ("arguments", "check"),
    [
        (["tiny"], "factor"),
        ([WATER, "--task", "mp2"], "all_integrals"),
        (["--task", "pdgemm", "--size", 300], "all_elements"),
        (["--task", "pdsyrk", "--size", 300, "--triangle", "lower"], "other_triangle"),
    ],
)
def test_an_injected_fault_fails_the_run(dense, backend, arguments, check):
    outcome = dense.run(*arguments, "--inject-fault", "--json", ranks=2)
    assert (outcome.status, outcome.summary["fom"]) == (1, None)
    assert check in outcome.failed_checks


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_tiny_case_gives_its_stored_energies(dense, backend, ranks):
    checks = {check["name"] for check in dense.verified("tiny", ranks=ranks)["checks"]}
    assert checks >= {"stored_rpa_energy", "stored_mp2_energy"}


@pytest.mark.parametrize(
    ("case", "ranks", "elements"),
    [("medium", 1, 4352 * 128 * 1696), ("large", 8, 17408 * 512 * 6784)],
)
def test_memory_is_within_the_tensor_and_three_tenths(dense, case, ranks, elements):
    plan = dense.run(case, "--ranks", ranks, "--dry-run", "--json").summary["plan"]
    assert 1 < plan["device_bytes"] * ranks / (8 * elements) <= 1.3
