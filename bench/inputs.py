"""Makes the inputs, once for each size and seed."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from workbench import Workbench

# Lines as DuckDB reads and writes them when it is to interpret nothing.
LINES_IN = "header=false, delim=e'\\x01', quote='', escape='', auto_detect=false, columns={l: varchar}"
LINES_OUT = "(header false, quote '', escape '', delimiter e'\\x01')"


def lines(path: str) -> str:
    return f"read_csv('{path}', {LINES_IN})"


def text_table(path: str) -> str:
    return f"read_csv('{path}', all_varchar=true, header=true, delim=',', quote='\"', escape='\"')"


def prepare(bench: Workbench, mb: int, recipes: Mapping[str, str]) -> Path:
    """Returns the folder with gen's files, and those of the recipes, which are made in order.

    A recipe is a command that writes the path NEW, in which BYTES and SEED stand for those numbers.
    """
    seed = bench.settings.seed
    data = bench.settings.cache / f"data-{mb}-{seed}"
    data.mkdir(exist_ok=True)
    if not (data / "users.csv").exists():  # the last that gen writes
        bench.output(f"gen -mb {mb} -seed {seed}", data)
    for name, recipe in recipes.items():
        if not (data / name).exists():
            words = {"NEW": f"WORK/{name}", "BYTES": str(mb * 10**6), "SEED": str(seed)}
            bench.output(re.sub(r"\b(NEW|BYTES|SEED)\b", lambda found: words[found[0]], recipe), data)
            shutil.move(bench.work / name, data / name)
    return data
