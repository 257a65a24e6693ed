"""Each command on each shape of input, and each operator. None may lose to a peer, and the geometric mean must reach 2x."""

import statistics
from dataclasses import replace

import operators
from compare import Workload, compare
from core import duckdb_wordcount, gnu_sort, right_counts, written_counts
from inputs import LINES_OUT, lines
from shapes import LINES, TABLES, Shape
from workbench import Workbench, duckdb

MEAN_TARGET = 2
PARTS = 32


def unpacked(shape: Shape) -> str:
    """Returns the command that prints a shape's plain bytes."""
    return {"gz": "gzip -dc", "zst": "zstd -dc"}.get(shape.path.rpartition(".")[2], "cat") + f" {shape.path}"


def finished(shape: Shape, jobs: dict[str, Workload]) -> dict[str, Workload]:
    """Gives each job the shape's recipes and the suite's target, and its pipe if it has one."""
    feed = f"cat {shape.path} | " * shape.piped
    return {
        name: replace(
            work, cleave=feed + work.cleave, peers={**work.peers, "duckdb": feed + work.peers["duckdb"]},
            recipes=shape.recipes, target=1,
        )
        for name, work in jobs.items()
    }


def line_jobs(shape: Shape) -> dict[str, Workload]:
    given = "-" if shape.piped else f"'{shape.path}'"
    stored, read = lines(shape.path), lines("/dev/stdin" if shape.piped else shape.path)
    streamed = shape.piped or not shape.path.endswith(".txt")
    gnu = f"{unpacked(shape)} | {gnu_sort()}" if streamed else f"{gnu_sort()} {shape.path}"

    def sort(flag: str, select: str) -> Workload:
        return Workload(
            f"cleave sort {given} {flag} -o OUT.txt", want=f"{select} from {stored} order by l", got=f"from {lines('OUT.txt')}",
            peers={"duckdb": duckdb(f"copy ({select} from {read} order by l) to 'OUT' {LINES_OUT}"), "gnu-sort": f"{gnu} {flag} -o OUT"},
        )

    return finished(shape, {
        "sort": sort("", "select l"),
        "unique": sort("-u", "select distinct l"),
        "wordcount": Workload(
            f"cleave wordcount {given} -o OUT.tsv", want=right_counts(stored), got=written_counts("OUT.tsv"),
            peers={"duckdb": duckdb_wordcount(read, shape.words)},
        ),
    })


def table_jobs(shape: Shape) -> dict[str, Workload]:
    parquet = shape.path.endswith(".parquet")
    out = "OUT.parquet" if parquet else "OUT.csv"
    given = "- --format csv" if shape.piped else f"'{shape.path}'"
    source = "/dev/stdin" if shape.piped else shape.path

    def scan(path: str, columns: tuple[str, ...] = shape.columns, amount: str = "varchar") -> str:
        """DuckDB is told the columns, so that it neither sniffs them nor parses what it only copies."""
        if parquet:
            return f"read_parquet('{path}')"
        types = ", ".join(f"{column}: {amount if column == 'amount' else 'varchar'}" for column in columns)
        return f"read_csv('{path}', header=true, auto_detect=false, columns={{{types}}})"

    stored, right = scan(shape.path), scan(shape.right, ("key", "label"))
    sorters = {"duckdb": duckdb(f"copy (from {scan(source)} order by key) to '{out}'")}
    if not parquet and "*" not in shape.path:
        sorters["gnu-sort"] = f'{unpacked(shape)} | {{ read -r header; echo "$header"; {gnu_sort()} -s -t, -k2,2; }} > OUT'
    stable = f"from {stored} order by key, id::bigint"

    return finished(shape, {
        "sort-key": Workload(f"cleave sort {given} -k key -o {out}", want=stable, got=f"from {scan(out)}", peers=sorters),
        # A peer has to sort to find exact ranges. The parts are right if sorting each of them sorts the whole.
        "partition": Workload(
            f"cleave partition {given} -k key -n {PARTS} -o OUT", want=stable, peers=sorters,
            got=f"from {scan('OUT/part-*')} order by filename, key, id::bigint",
        ),
        "group": Workload(
            f"cleave group {given} -k key --count --sum amount -o {out}",
            want=f"select key, count(*) n, sum(amount::decimal(18, 2))::decimal(18, 2) s from {stored} group by 1 order by 1",
            got=f"select key, n::bigint n, s::decimal(18, 2) s from {scan(out, ('key', 'n', 's'))} t(key, n, s)",
            peers={"duckdb": duckdb(
                f"copy (select key, count(*), sum(amount) from {scan(source, amount='double')} group by 1 order by 1) to '{out}'"
            )},
        ),
        "join": Workload(
            f"cleave join {given} {shape.right} -k key -o {out}", ordered=False,
            want=f"from {stored} l join {right} r using (key)", got=f"from {scan(out, (*shape.columns, 'label'))}",
            peers={"duckdb": duckdb(
                f"set preserve_insertion_order=false; copy (from {scan(source)} l join {right} r using (key)) to '{out}'"
            )},
        ),
    })


WORKLOADS = {
    **{f"{name}-{job}": work for name, shape in LINES.items() for job, work in line_jobs(shape).items()},
    **{f"{name}-{job}": work for name, shape in TABLES.items() for job, work in table_jobs(shape).items()},
    **{f"library-{name}": work for name, work in operators.WORKLOADS.items()},
    "1kb-sort": Workload(
        "cleave sort 1kb.txt -o OUT.txt", want=f"from {lines('1kb.txt')} order by l", got=f"from {lines('OUT.txt')}",
        recipes={"1kb.txt": "head -n 10 random.txt > NEW"}, max_seconds=0.03,
    ),
}


def run(bench: Workbench, names: list[str]) -> bool:
    outcomes = {name: compare(bench, name, WORKLOADS[name], bench.settings.mb) for name in names}
    passed = all(outcome.passed for outcome in outcomes.values())
    ratios = sorted((outcome.ratio, name) for name, outcome in outcomes.items() if outcome.ratio is not None)
    if not ratios:
        return passed
    mean = statistics.geometric_mean(ratio for ratio, _ in ratios)
    print("worst: " + ", ".join(f"{name} {ratio:.2f}x" for ratio, name in ratios[:5]))
    print(f"geometric mean of {len(ratios)}: {mean:.2f}x (target {MEAN_TARGET}x)" + ", BELOW TARGET" * (mean < MEAN_TARGET))
    return passed and mean >= MEAN_TARGET
