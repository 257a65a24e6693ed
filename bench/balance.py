"""The largest part divided by the mean, for a million keys in 32 parts, as a Markdown table."""

from array import array
from bisect import bisect_left, bisect_right
from itertools import accumulate
from pathlib import Path

import inputs
from compare import digest
from inputs import LINES_OUT, lines
from workbench import Workbench, duckdb

ROWS, PARTS = 1_000_000, 32
TEXT_MB = 20  # enough of gen's text for that many words, whatever --mb says


def keys(expression: str) -> str:
    return duckdb(f"copy (select {expression} from range({ROWS}) t(i)) to 'NEW' {LINES_OUT}")


UNIFORM = "printf('%016x', hash(i + SEED))"
KEYS = {
    "uniform": keys(UNIFORM),
    "presorted": keys("printf('%016d', i)"),
    "zipf-words": f"tr -cs A-Za-z '\\n' < text.txt | head -n {ROWS} > NEW",
    "hot-key": keys(f"if(i % 5 < 3, '8000000000000000', {UNIFORM})"),  # one key is 60%
}


def best_largest_part(counts: Path) -> int:
    """Returns the fewest rows that the largest part can have if no key is cut, given each key's count in order."""
    with counts.open() as file:
        ends = array("q", accumulate(map(int, file), initial=0))

    def suffices(limit: int) -> bool:
        edge = 0
        for _ in range(PARTS):
            edge = bisect_right(ends, ends[edge] + limit) - 1
        return edge == len(ends) - 1

    return bisect_left(range(ROWS + 1), True, key=suffices)


def part_rows(bench: Workbench, command: str, data: Path) -> list[int]:
    """Runs a command, and returns the rows of its parts that have any."""
    bench.measure(command, data)
    sizes = [path.read_bytes().count(b"\n") for path in bench.out.iterdir() if path.name[0] not in "._"]
    if sum(sizes) != ROWS:
        raise SystemExit(f"{command} wrote {sum(sizes)} rows, not {ROWS}")
    return [size for size in sizes if size]


def skew(largest: int) -> str:
    return f"{largest * PARTS / ROWS:.3f}"


def cell(sizes: list[int]) -> str:
    return skew(max(sizes)) + f", {PARTS - len(sizes)} empty" * (len(sizes) < PARTS)


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def table_row(bench: Workbench, name: str) -> bool:
    file = f"keys-{name}.txt"
    data = inputs.prepare(bench, TEXT_MB, {file: KEYS[name]})
    bench.output(f"sort {file} | uniq -c | awk '{{ print $1 }}' > WORK/counts", data)
    best = best_largest_part(bench.work / "counts")
    want = digest(bench, f"from {lines(file)} order by l", True, data)

    cells = [cell(part_rows(bench, f"{peer} partition {file} OUT {PARTS}", data)) for peer in bench.jvm_peers.values()]
    passed = True
    for command, order, least in ("sort", "", -(-ROWS // PARTS)), ("partition", "order by filename, l", best):
        sizes = part_rows(bench, f"cleave {command} {file} -n {PARTS} -o OUT", data)
        right = want == digest(bench, f"from {lines('OUT/part-*')} {order}", True, data)
        optimal = max(sizes) == least and len(sizes) == PARTS
        cells.append(cell(sizes) + ", WRONG OUTPUT" * (not right) + ", NOT OPTIMAL" * (not optimal))
        passed &= right and optimal
    print_row([name, *cells, skew(best)])
    return passed


def run(bench: Workbench, names: list[str]) -> bool:
    columns = ["keys", *bench.jvm_peers, "cleave sort", "cleave partition", "best with whole keys"]
    print_row(columns)
    print_row(["---"] * len(columns))
    return all([table_row(bench, name) for name in names])
