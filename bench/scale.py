"""Each command under one memory limit: at the usual size, with 64 threads, and at ten times the size."""

import re
from dataclasses import replace

from compare import Workload, compare
from core import GROUP, JOIN, SORT, SORT_CSV, WORDCOUNT, within
from inputs import lines
from workbench import Workbench

MEMORY_MB = 256
GROWTH, MAX_SLOWDOWN = 10, 13

SORT_INTO_PARTS = "cleave sort random.txt -n 64 -o WORK/sorted --overwrite"
WORKLOADS = {
    "wordcount": WORDCOUNT,
    "sort": SORT,
    "sort-csv": SORT_CSV,
    "partition": Workload(
        "cleave partition random.txt -n 64 -o OUT", want=SORT.want, got=f"from {lines('OUT/part-*')} order by filename, l"
    ),
    "group": GROUP,
    "join": JOIN,
    # Its exit status is its result. The queries confirm that the folder which it passed is sorted.
    "verify": Workload("cleave verify WORK/sorted", setup=SORT_INTO_PARTS, want=SORT.want, got=f"from {lines('WORK/sorted/part-*')}"),
    "lookup": Workload(
        "cleave lookup WORK/sorted --from A --to Z > OUT", setup=SORT_INTO_PARTS,
        want=f"from {lines('random.txt')} where l between 'A' and 'Z' order by l", got=f"from {lines('OUT')}",
    ),
}


def cached(work: Workload) -> Workload:
    """Reads the inputs beforehand, since the other jobs' files may have pushed them out of the page cache."""
    inputs = re.findall(r"(?<= )\w+\.(?:txt|csv)\b", re.sub(r"-o \S+", "", work.cleave))
    return replace(work, setup=f"{work.setup}\ncat /dev/null {' '.join(inputs)} > /dev/null")


def scales(bench: Workbench, name: str) -> bool:
    mb, work = bench.settings.mb, cached(WORKLOADS[name])
    small = compare(bench, f"{name}, {mb} MB", within(work, MEMORY_MB), mb)
    crowded = compare(bench, f"{name}, {mb} MB, -p 64", within(work, MEMORY_MB, " -p 64"), mb)
    large = compare(bench, f"{name}, {GROWTH * mb} MB", within(work, MEMORY_MB), GROWTH * mb)
    if small.own is None or large.own is None:
        return False
    slowdown = large.own.seconds / small.own.seconds
    print(f"{name}: {slowdown:.1f} times as long (at most {MAX_SLOWDOWN})" + ", TOO SLOW" * (slowdown > MAX_SLOWDOWN), flush=True)
    return small.passed and crowded.passed and large.passed and slowdown <= MAX_SLOWDOWN


def run(bench: Workbench, names: list[str]) -> bool:
    return all([scales(bench, name) for name in names])
