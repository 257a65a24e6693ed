"""A sort on two workers of one thread each, beside Spark on the same machine.

It takes the servers from the environment that .ci/servers.sh sets.
"""

import os
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import inputs
from compare import Workload, compare
from core import SORT
from inputs import lines
from workbench import CORES, Workbench

STORES = ["file", "s3"]
GROWTH = 4
TARGETS = {"file": 3, "s3": 0}


def setting(name: str) -> str:
    if not os.environ.get(name):
        raise SystemExit(f"{name} is not set; see the cluster suite in bench/README.md")
    return os.environ[name]


@contextmanager
def two_workers(bench: Workbench, flags: list[str], data: Path) -> Iterator[None]:
    command = ["cleave", "worker", "-p", "1", *flags]
    workers = [subprocess.Popen(command, cwd=data, env=bench.environment, stdout=subprocess.DEVNULL) for _ in range(2)]
    try:
        yield
    finally:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.wait()


def sort_through(bench: Workbench, store: str) -> bool:
    mb = GROWTH * bench.settings.mb
    if store == "file":
        (bench.work / "store").mkdir()
    url = (bench.work / "store").as_uri() if store == "file" else setting("CLEAVE_TEST_S3")
    flags = ["--temporal", setting("CLEAVE_TEST_TEMPORAL"), "--store", url]
    work = Workload(
        f"cleave sort random.txt -n {CORES} -o OUT {shlex.join(flags)}", want=SORT.want, got=f"from {lines('OUT/part-*')}",
        jvm=SORT.jvm, jvm_peers=("spark",), target=TARGETS[store],
        setup=f"head random.txt > WORK/ten.txt; cleave sort WORK/ten.txt -o WORK/ten-sorted.txt {shlex.join(flags)}",  # awaits a worker
    )
    with two_workers(bench, flags, inputs.prepare(bench, mb, {})):
        return compare(bench, f"{mb} MB through the {store} store (the peak is the submitter's)", work, mb).passed


def run(bench: Workbench, names: list[str]) -> bool:
    return all([sort_through(bench, store) for store in names])
