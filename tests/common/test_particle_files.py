"""Particle files as other programs write them and as people save them."""

import h5py
import numpy as np
import pytest
from nbody_tools import DATA, energies, random_table, read_fields, save_table

TABLE = random_table(7, 6).astype(np.float32).astype(float)


def rows(separator=" ", form="{:.17g}", table=TABLE):
    return [separator.join(form.format(value) for value in row) for row in table]


def lines(*parts, end="\n"):
    return "".join(line + end for part in parts for line in part)


def read_back(nbody, name, ranks=1):
    summary = nbody.verified(name, "--t-end", 0, "--fields", ranks=ranks)
    fields = read_fields(summary, nbody.folder)
    table = np.column_stack([fields["Masses"], fields["Coordinates"], fields["Velocities"]])
    return table, summary, fields


def names_units(summary):
    return any("physical units" in note for note in summary["notes"])


def indexed(form, separator, start=0):
    return [form.format(k) + row for k, row in enumerate(rows(separator), start)]


NUMBERED = [f"{10 + k} {row}" for k, row in enumerate(rows())]
SAME_TABLE = {
    "crlf": lines(rows(), end="\r\n"),
    "cr": lines(rows(), end="\r"),
    "no-last-newline": lines(rows()).rstrip(),
    "bom": "\ufeff" + lines(rows()),
    "tabs": lines(rows("\t")),
    "commas": lines(rows(",")),
    "commas-and-spaces": lines(rows(", ")),
    "semicolons": lines(rows(";")),
    "quoted": lines(rows(",", '"{:.17g}"')),
    "spreadsheet": lines(["My cluster,,,,,,,", ",,,,,,,"], [row + "," for row in rows(",")]),
    "fortran": lines(rows("  ", "{:+.16E}")).replace("E", "D"),
    "blank-lines": lines([""], rows(), ["", "  "], end="\n\n"),
    "title": lines(["Cluster 47 Tuc, run 3", "-----"], rows()),
    "comments": lines(["# 1 2 3 4 5 6 7"], [row + " # star" for row in rows()], ["% end"]),
    "header": lines(["M X Y Z VX VY VZ"], rows()),
    "header-after-words": lines(["# columns: m x y z vx vy vz"], rows()),
    "mass-last": lines(["x,y,z,v_x,v_y,v_z,mass"], rows(",", table=np.roll(TABLE, -1, axis=1))),
    "named-extras": lines(["id m x y z vx vy vz kind"], [row + " star" for row in NUMBERED]),
    "uvw": lines(["# X Y Z U V W mass"], rows(table=np.roll(TABLE, -1, axis=1))),
    "dots": lines(["m x xdot y ydot z zdot"], rows(table=TABLE[:, [0, 1, 4, 2, 5, 3, 6]])),
    "numbered-names": lines(["#1:x 2:y 3:z 4:vx 5:vy 6:vz 7:m"], rows(table=np.roll(TABLE, -1, 1))),
    "components": lines(["m x1 x2 x3 v1 v2 v3"], rows()),
    "gas-energy": lines(["id m x y z vx vy vz u"], [row + " 3" for row in NUMBERED]),
    "own-units": lines(["m [nbody] x_code y z vx vy vz age[Myr]"], [row + " 3" for row in rows()]),
    "title-with-units": lines(["A cluster of 1e4 Msun at 8 kpc"], rows()),
    "converted": lines(["# from pc and km/s to N-body units"], rows()),
    "title-of-seven-words": lines(["Stars of the Hyades with equal mass"], rows()),
    "pandas": lines([",m,x,y,z,vx,vy,vz"], indexed("{},", ",", start=10)),
    "pandas-unnamed": lines([",0,1,2,3,4,5,6"], indexed("{},", ",")),
    "pandas-unnamed-no-index": lines(["0,1,2,3,4,5,6"], rows(",")),
    "pandas-printed": lines(["   m x y z vx vy vz"], indexed("{} ", " ")),
    "r-csv": lines(['"","V1","V2","V3","V4","V5","V6","V7"'], indexed('"{}",', ",", start=1)),
    "r-table": lines(['"m" "x" "y" "z" "vx" "vy" "vz"'], indexed('"s{}" ', " ", start=5)),
    "count-above": lines(["6"], rows()),
    "phi-grape": lines(["0", "6", "0.0"], NUMBERED, [""]),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_forms_of_one_table(nbody, form):
    (nbody.folder / "dat.10").write_bytes(SAME_TABLE[form].encode())
    table, summary, _ = read_back(nbody, "dat.10")
    np.testing.assert_array_equal(table, TABLE)
    assert summary["values"]["potential_energy"] == pytest.approx(energies(TABLE)[1], rel=1e-14)
    assert not names_units(summary)


BAD_TABLES = {
    "empty": ("", "no particles"),
    "six-columns": (lines(rows(table=TABLE[:, 1:])), "in:1: 6 columns"),
    "unnamed-eighth": (lines(NUMBERED), "in:1: 8 columns"),
    "short-row": (lines(rows(), ["1 2 3"]), "in:7: 3 columns"),
    "typo-in-first-row": (lines(["1 2 3 4 5 6 7o"], rows()), "in:1: '7o' in column 7"),
    "nan": (lines(rows(), ["1 nan 3 4 5 6 7"]), "in:7: 'nan' in column 2"),
    "overflow": (lines(["1 1e999 3 4 5 6 7"]), "in:1: '1e999'"),
    "negative-mass": (lines(rows(), ["-1 2 3 4 5 6 7"]), "in:7: the mass -1"),
    "empty-cell": (lines(rows(","), ["1,2,,4,5,6,7"]), "in:7: column 3 is empty"),
    "decimal-commas": (lines(rows(";")).replace(".", ","), "decimals with a point"),
    "decimal-commas-in-tabs": (lines(rows("\t")).replace(".", ","), "decimals with a point"),
    "error-in-first-cell": (lines(["#DIV/0!,2,3,4,5,6,7"], rows(",")), "in:1: '#DIV/0!'"),
    "no-mass": (lines(["# id x y z vx vy vz"], rows()), "in:1: this reads as a header"),
    "momenta": (lines(["m x y z px py pz"], rows()), "no column is named vx vy vz"),
    "unknown-names": (lines(["east,north,up,ve,vn,vu,weight"], rows(",")), "reads as a header"),
    "a-line-a-name": (
        lines(
            [f"# {k} {name}" for k, name in enumerate(["x", "y", "z", "vx", "vy", "vz", "m"], 1)],
            rows(),
        ),
        "name the columns on one line",
    ),
    "empty-last": (lines(["kind,x,y,z,vx,vy,vz,m"], [row + "," for row in rows(",")]), "names 8"),
    "id-not-there": (lines(["# id x y z vx vy vz m"], rows()), "7 columns, but the header names 8"),
    "total-row": (lines(["id m x y z vx vy vz"], NUMBERED, ["Total 1 2 3 4 5 6 7"]), "a summary"),
    "unnamed-last": (lines(["m x y z vx vy vz"], ["1 2 3 4 5 6 7 8"] * 2), "in:3: 8 columns"),
    "unit-suffixes": (lines(["m_msun,x_pc,y,z,v_x_kms,vy,vz"], rows(",")), "is in 'msun'"),
    "unit-brackets": (lines(["m x y z vx [km s-1] vy vz"], rows()), "'vx' is in 'km'"),
    "unknown-unit": (lines(["m x(ly) y(ly) z(ly) vx vy vz"], rows()), "is in 'ly'"),
    "unit-row": (
        lines(["m x y z vx vy vz", "Msun pc pc pc km/s km/s km/s"], rows()),
        "in:2: this line gives",
    ),
    "unit-title": (lines(["# lengths in kpc"], rows()), "gives 'kpc' as a unit"),
    "mcluster": (
        lines(
            ["#Mass_[Msun] x_[pc] y_[pc] z_[pc] vx_[km/s] vy_[km/s] vz_[km/s] Mass_t=0_[Msun] kw"],
            [row + " 9 1" for row in rows()],
        ),
        "Multiply the masses by G",
    ),
    "cut-short": (lines(["0", "7", "0.0"], NUMBERED), "promises 7"),
    "long-line": ("1 " * 3000, "longer than the limit"),
    "utf-16": (lines(rows()).encode("utf-16").decode("latin-1"), "UTF-16"),
}


@pytest.mark.parametrize("fault", BAD_TABLES)
def test_bad_tables_are_refused_with_the_cause(nbody, fault):
    text, expected = BAD_TABLES[fault]
    (nbody.folder / "in").write_bytes(text.encode("latin-1"))
    assert expected in nbody.refused("in")


def test_phi_grape_gives_the_time_and_the_ids(nbody):
    (nbody.folder / "data.inp").write_text(lines(["40", "6", "2.5D0"], NUMBERED))
    _, summary, fields = read_back(nbody, "data.inp", ranks=2)
    assert summary["parameters"]["t-end"] == 2.5
    assert list(fields["ParticleIDs"]) == list(range(10, 16))
    assert "past t-end" in nbody.refused("data.inp", "--t-end", 1)


def tipsy_bytes(order, padding):
    header = (
        np.array(0.5, f"{order}f8").tobytes() + np.array([6, 3, 1, 3, 2], f"{order}i4").tobytes()
    )
    records = [
        np.append(row, np.full(floats - 7, np.nan)).astype(f"{order}f4").tobytes()
        for row, floats in zip(TABLE, [12, 9, 9, 9, 11, 11], strict=True)
    ]
    return header + b"\x7f" * padding + b"".join(records)


@pytest.mark.parametrize("padding", [0, 4])
@pytest.mark.parametrize("order", "<>")
def test_tipsy(nbody, order, padding):
    (nbody.folder / "model").write_bytes(tipsy_bytes(order, padding))
    table, summary, _ = read_back(nbody, "model")
    np.testing.assert_array_equal(table, TABLE)
    assert summary["parameters"]["t-end"] == 0.5


def test_tipsy_cut_short(nbody):
    (nbody.folder / "model").write_bytes(tipsy_bytes(">", 4)[:-10])
    assert "cut short" in nbody.refused("model")


def write_gadget(path):
    """Two kinds of particle in single precision, one with its mass in the header."""
    table = TABLE.copy()
    table[:4, 0] = 0.25
    with h5py.File(path, "w") as file:
        file.create_group("Header").attrs.update(Time=0.0, MassTable=[0, 0.25, 0, 0, 0, 0])
        file.create_group("PartType0")
        for name, part in [("PartType1", table[:4]), ("PartType4", table[4:])]:
            file[f"{name}/Coordinates"] = part[:, 1:4].astype("f4")
            file[f"{name}/Velocities"] = part[:, 4:7].astype("f4")
        file["PartType4/Masses"] = table[4:, 0].astype("f4")
    return table


def test_gadget(nbody):
    expected = write_gadget(nbody.folder / "ics.hdf5")
    table, summary, _ = read_back(nbody, "ics.hdf5", ranks=3)
    np.testing.assert_array_equal(table, expected)
    assert not names_units(summary)
    with h5py.File(nbody.folder / "ics.hdf5", "r+") as file:
        file["Header"].attrs["UnitLength_in_cm"] = 3.085678e21
    assert names_units(read_back(nbody, "ics.hdf5")[1])


def make_huge(file):
    del file["PartType1/Coordinates"]
    file.create_dataset("PartType1/Coordinates", (2**40, 3), "f4", chunks=(16, 3))


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda file: file.pop("PartType4/Masses"), "PartType4: Masses is missing"),
        (lambda file: file.pop("PartType1/Velocities"), "PartType1: Velocities is missing"),
        (lambda file: file["Header"].attrs.update(NumFilesPerSnapshot=8), "one of 8 files"),
        (lambda file: [file.pop("PartType1"), file.pop("PartType4")], "not a Gadget-style"),
        (make_huge, "at most 2147483648"),
    ],
)
def test_bad_gadget_files(nbody, damage, expected):
    write_gadget(nbody.folder / "ics.h5")
    with h5py.File(nbody.folder / "ics.h5", "r+") as file:
        damage(file)
    assert expected in nbody.refused("ics.h5")


@pytest.mark.parametrize("ranks", [1, 3, 7])
def test_a_snapshot_holds_every_particle_in_input_order(nbody, ranks):
    table = random_table(ranks, 5, massless=2)
    save_table(nbody.folder / "in.txt", table)
    nbody.verified("in.txt", "--t-end", 0, "--snapshot", "out.h5", ranks=ranks)
    np.testing.assert_array_equal(read_back(nbody, "out.h5")[0], table)


def test_a_run_continues_from_its_snapshot(nbody, backend):
    nbody.verified(
        DATA / "figure8.txt", "--t-end", 3.3, "--eta", 0.001, "--snapshot", "a.h5", ranks=2
    )
    nbody.verified("a.h5", "--t-end", 8, "--eta", 0.001, "--snapshot", "b.txt")
    expected = np.loadtxt(DATA / "figure8.final.txt")
    np.testing.assert_allclose(np.loadtxt(nbody.folder / "b.txt"), expected, atol=2e-7)


@pytest.mark.filterwarnings("ignore")
def test_pynbody_opens_a_snapshot(nbody):
    pynbody = pytest.importorskip("pynbody")
    save_table(nbody.folder / "in.txt", TABLE)
    nbody.verified("in.txt", "--t-end", 0, "--snapshot", "out.h5", ranks=2)
    snapshot = pynbody.load(str(nbody.folder / "out.h5"))
    found = np.column_stack([snapshot["mass"], snapshot["pos"], snapshot["vel"]])
    np.testing.assert_array_equal(found, TABLE)
    assert list(snapshot["iord"]) == [1, 2, 3, 4, 5, 6]
