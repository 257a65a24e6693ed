"""Times one workload beside its peers, checks cleave's output, and prints the verdict."""

import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import inputs
from workbench import CORES, Failed, Measure, Workbench, duckdb


@dataclass(frozen=True)
class Workload:
    """One job: how each program runs it, and what must come out."""

    cleave: str
    want: str  # the right rows, as a query
    got: str  # cleave's rows, as a query
    ordered: bool = True
    peers: Mapping[str, str] = field(default_factory=dict)
    jvm: str = ""  # JOB INPUT, for Flink and Spark
    jvm_peers: tuple[str, ...] = ("flink", "spark")
    recipes: Mapping[str, str] = field(default_factory=dict)  # for inputs beyond gen's
    setup: str = ""  # runs once beforehand, untimed
    target: float = 0  # how many times faster than the fastest peer
    max_peak_mb: int = 0
    max_seconds: float = 0
    max_size: float = 0  # of the output, as a multiple of DuckDB's


@dataclass(frozen=True)
class Outcome:
    passed: bool
    own: Measure | None = None  # missing if a command failed
    ratio: float | None = None  # missing without a peer


def digest(bench: Workbench, query: str, ordered: bool, data: Path) -> str:
    place = "row_number() over ()" if ordered else "0"
    rows = f"select {place}::varchar place, r from ({query}) r"
    return bench.output(duckdb(f"set temp_directory='WORK/spill'; select count(*), sum(hash(place || r::varchar)) from ({rows})"), data)


def time_all(bench: Workbench, work: Workload, data: Path) -> dict[str, Measure]:
    """Returns each program's median time and highest peak. cleave runs last, so its output is left to check."""
    runs: dict[str, list[Measure]] = {}
    for peer in work.jvm_peers if work.jvm and bench.jvm_peers else ():
        seconds = bench.measure(f"{bench.jvm_peers[peer]} {work.jvm} OUT {CORES}", data).seconds
        runs[peer] = [Measure(seconds)]  # a JVM takes the heap that it is given
    for _ in range(bench.settings.runs):
        for program, command in {**work.peers, "cleave": work.cleave}.items():
            runs.setdefault(program, []).append(bench.measure(command, data))
    return {
        program: Measure(statistics.median(m.seconds for m in measures), max(m.peak_mb for m in measures), measures[0].output_bytes)
        for program, measures in runs.items()
    }


def compare(bench: Workbench, name: str, work: Workload, mb: int) -> Outcome:
    try:
        data = inputs.prepare(bench, mb, work.recipes)
        bench.output(work.setup, data)
        measures = time_all(bench, work, data)
        right = digest(bench, work.want, work.ordered, data) == digest(bench, work.got, work.ordered, data)
    except Failed as failure:
        print(f"{name}: FAILED: {failure}", flush=True)
        return Outcome(False)

    cells = [f"{program} {m.seconds:.3f} s" + f" {m.peak_mb} MB" * (m.peak_mb > 0) for program, m in measures.items()]
    own = measures.pop("cleave")
    ratio = min(m.seconds for m in measures.values()) / own.seconds if measures else None
    if ratio is not None:
        cells.append(f"{ratio:.2f}x" + f" (target {work.target:.3g}x)" * (work.target > 0))
    size = own.output_bytes / measures["duckdb"].output_bytes if work.max_size else 0
    if size:
        cells.append(f"{size:.2f} times DuckDB's bytes (at most {work.max_size})")
    checks = {
        "TOO LARGE": size > work.max_size,
        "WRONG OUTPUT": not right,
        "BELOW TARGET": ratio is not None and ratio < work.target,
        f"OVER {work.max_peak_mb} MB": 0 < work.max_peak_mb < own.peak_mb,
        f"OVER {work.max_seconds} s": 0 < work.max_seconds < own.seconds,
    }
    faults = [fault for fault, found in checks.items() if found]
    print(f"{name}: " + ", ".join(cells + faults), flush=True)
    return Outcome(not faults, own, ratio)
