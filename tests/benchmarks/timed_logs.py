"""The logs that the benchmarks time."""

import gzip
import os
import random
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import justlearned

SEED = int(os.environ.get("SEED", random.randrange(10**6)))
KCS = random.Random(SEED).randrange(80, 200)
REAL = Path(__file__).parents[3] / "shared/data/datashop"


class Log(NamedTuple):
    path: Path
    n_rows: int
    n_students: int


def simulated(folder, name, rows, format="datashop", **world):
    """A log of about this many rows."""
    world = {"seed": SEED, "kcs": KCS, "steps_per_student": 400, "format": format} | world
    even = {key: world[key] for key in ("seed", "kcs", "steps_per_student", "format")}
    trial = justlearned.simulate(folder / "trial.txt", 200, replace=True, **even)
    students = round(200 * rows / trial.n_rows)
    log = justlearned.simulate(folder / name, students, **world)
    print(f"  {name}: {log.n_rows:,} rows, {log.n_steps:,} steps, {students:,} students")
    return Log(log.path, log.n_rows, students)


def repeated(folder, name, rows):
    """A real DataShop export, again and again under new student ids."""
    text = (REAL / name).read_bytes()
    header, *lines = (gzip.decompress(text) if name.endswith(".gz") else text).splitlines(True)
    names = header.split(b"\t")
    at = names.index(b"Anon Student Id")
    split = [line.split(b"\t", at + 1) for line in lines]
    ends = [(b"\t".join(cells[: at + 1]), cells[-1]) for cells in split]
    copies = (b"%b-%d\t%b" % (start, copy, end) for copy in count() for start, end in ends)
    path = folder / f"{rows} {name.removesuffix('.gz')}"
    with path.open("wb") as file:
        file.write(header)
        file.writelines(islice(copies, rows))
    print(f"  {name}, repeated: {rows:,} rows of {len(names)} columns")
    return Log(path, rows, len({cells[at] for cells in split}) * rows // len(lines))
