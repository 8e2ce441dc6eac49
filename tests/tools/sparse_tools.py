"""Block matrices as dense NumPy arrays, and .perf files."""

import h5py
import numpy as np


def run_for_matrices(program, shapes, *arguments, **options):
    """The summary, and the stored matrices that `shapes` names."""
    summary = program.verified(*arguments, "--fields", **options)
    path = program.folder / summary["parameters"]["output"]
    matrices = {name: np.zeros(shape) for name, shape in shapes.items()}
    with h5py.File(path) as result:
        for name, matrix in matrices.items():
            field = result["fields"][name]
            matrix[tuple(field["places"][()].T)] = field["values"][()]
    path.unlink()
    return summary, matrices


def perf_text(lengths, sizes, absent, transposes="NN", alpha=1, beta=1, checksums=None, **changes):
    """`sizes` has a list of (multiplicity, size) for each of m, n and k."""
    fields = {
        "grid columns": [0],
        "rma": ["F"],
        "operation": ["dbcsr_multiply"],
        "lengths": lengths,
        "sparsity": [f"{fraction}d0" for fraction in absent],
        "transposes": transposes,
        "symmetries": "NNN",
        "type": [3],
        "scalars": [alpha, 0.0, beta, 0.0],
        "limits": [0] * 6,
        "retain": ["F"],
        "repetitions": [2],
        "kinds": [len(pairs) for pairs in sizes],
        "blocks": [number for pairs in sizes for pair in pairs for number in pair],
        "checksums": ["T", 1e-11, *checksums] if checksums else ["F", 0, 0, 0],
    } | changes
    return "".join(
        f"# {name}\n" + "".join(f"{value}\n" for value in values) for name, values in fields.items()
    )


def block_starts(length, pairs):
    cycle = [size for count, size in pairs for _ in range(count)]
    starts = np.cumsum([0, *cycle * length])
    return [*starts[starts < length].tolist(), length]


def dbcsr_random(rows, columns, absent, number):
    """DBCSR's random matrix on these block starts, in Python's own integers."""

    def stream(row, count, column):
        state = (2 * (row - 1 + column * count) * (1 + number % 65536) + 1) % 2**48
        state ^= 2029 * 2**36 + 1153 * 2**24 + 3541 * 2**12
        while True:
            state = state * 33952834046453 % 2**48
            yield state / 2**48

    matrix = np.zeros((rows[-1], columns[-1]))
    block = -1
    for uniform in stream(7, 42, 3) if absent < 1 else []:
        block += 1 + (int(np.log(uniform) / np.log(absent)) if absent else 0)
        r, c = divmod(block, len(columns) - 1)
        if r >= len(rows) - 1:
            break
        part = matrix[rows[r] : rows[r + 1], columns[c] : columns[c + 1]]
        values = np.fromiter(stream(r + 1, len(rows) - 1, c + 1), float, part.size)
        part[:] = values.reshape(part.shape, order="F")
    return matrix


def block_norms(matrix, rows, columns):
    return np.sqrt(np.add.reduceat(np.add.reduceat(matrix**2, rows[:-1], 0), columns[:-1], 1))


def filtered_product(a, b, c, alpha, beta, eps, m, n, k):
    """DBCSR's rule. Returns C, and whether each product (i, k, j) exists, and is made."""
    a_norms, b_norms = block_norms(a, m, k), block_norms(b, k, n)
    sizes = a_norms[:, :, None] * b_norms[None]
    least = eps / np.maximum(np.count_nonzero(a_norms, axis=1), 1)
    made = (sizes > 0) & (sizes >= least[:, None, None])

    def spread(blocks):
        return np.repeat(np.repeat(blocks, np.diff(m), 0), np.diff(n), 1)

    result = beta * c
    for step in range(len(k) - 1):
        inner = slice(k[step], k[step + 1])
        result = result + alpha * spread(made[:, step]) * (a[:, inner] @ b[inner])
    return result * spread(block_norms(result, m, n) >= eps), sizes > 0, made
