"""Fresh inputs for each check, so that no answer can be remembered."""

import random
import re
import shlex
from itertools import product
from pathlib import Path


def far_cluster(rng: random.Random, count: int) -> str:
    """So far from the origin that a float cannot tell neighbours apart."""
    rows = (
        [1 / count, *(rng.gauss(1000, 1) for _ in "xyz"), *(rng.gauss(0, 0.4) for _ in "xyz")]
        for _ in range(count)
    )
    return "".join(" ".join(map(repr, row)) + "\n" for row in rows)


def water_chain(rng: random.Random, count: int) -> str:
    """Long enough for most quartets to be screened out."""
    molecule = [("O", (0, 0, 0.12)), ("H", (0, 0.76, -0.47)), ("H", (0, -0.76, -0.47))]
    rows = [
        f"{element} {x + 3 * place + rng.gauss(0, 0.03)} {y + rng.gauss(0, 0.03)} {z}\n"
        for place, (element, (x, y, z)) in product(range(count), molecule)
    ]
    return f"{len(rows)}\na chain of waters\n{''.join(rows)}"


FILES = {"cluster.txt": far_cluster, "waters.xyz": water_chain}


def draw_options(template: str, rng: random.Random, folder: Path) -> list[str]:
    """{3..9} becomes a number in that range, and {cluster.txt:100} a file of that size."""

    def write_file(match: re.Match[str]) -> str:
        folder.mkdir(exist_ok=True)
        (folder / match[1]).write_text(FILES[match[1]](rng, int(match[2])))
        return shlex.quote(str(folder / match[1]))

    template = template.replace("{seed}", "{1..1000000000}")
    drawn = re.sub(
        r"\{(\d+)\.\.(\d+)\}", lambda m: str(rng.randint(int(m[1]), int(m[2]))), template
    )
    return shlex.split(re.sub(r"\{([\w.]+):(\d+)\}", write_file, drawn))
