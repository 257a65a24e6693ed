#!/usr/bin/env python3
"""Times cleave beside its peers on the same files, and checks its output against DuckDB's.

A NAME is a suite, a workload, or a pattern of workloads such as 'width/gzip-*'. The default is core.
Times are whole-process medians of interleaved runs; Flink and Spark run once, on their own job clocks.
Exits 1 where cleave is wrong or short of a target.
"""

import argparse
import sys
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path

import balance
import cluster
import core
import scale
import width
from workbench import Settings, Workbench

# Each suite's workloads, and the function that runs some of them and says whether all passed.
SUITES: dict[str, tuple[list[str], Callable[[Workbench, list[str]], bool]]] = {
    "core": (list(core.WORKLOADS), core.run),
    "width": (list(width.WORKLOADS), width.run),
    "balance": (list(balance.KEYS), balance.run),
    "scale": (list(scale.WORKLOADS), scale.run),
    "cluster": (cluster.STORES, cluster.run),
}


def selects(pattern: str, suite: str, workload: str) -> bool:
    return pattern == suite or fnmatchcase(f"{suite}/{workload}", pattern if "/" in pattern else f"core/{pattern}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", default=["core"], help="suites: " + ", ".join(SUITES))
    parser.add_argument("--list", action="store_true", help="print every workload's name")
    parser.add_argument("--cleave", type=Path, help="the binary; by default it is built from this checkout")
    parser.add_argument("--mb", type=int, default=500, help="size of an input; scale also takes 10 times that, cluster 4")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--jvm", action="store_true", help="also run Flink and Spark (minutes; needs a JDK)")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "cleave-bench")
    args = parser.parse_args()

    known = [(suite, workload) for suite, (workloads, _) in SUITES.items() for workload in workloads]
    if args.list:
        print(*(f"{suite}/{workload}" for suite, workload in known), sep="\n")
        return 0
    for pattern in args.names:
        if not any(selects(pattern, *name) for name in known):
            parser.error(f"no workload matches {pattern}; see --list")
    if args.runs < 1 or args.mb < 1:
        parser.error("--runs and --mb must be at least 1")

    passed = True
    with Workbench.open(Settings(args.cache.resolve(), args.mb, args.seed, args.runs, args.jvm), args.cleave) as bench:
        for suite, (workloads, run) in SUITES.items():
            if chosen := [w for w in workloads if any(selects(pattern, suite, w) for pattern in args.names)]:
                passed &= run(bench, chosen)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
