"""The main jobs, each with its own target."""

import shlex
from dataclasses import replace

from compare import Workload, compare
from inputs import LINES_OUT, lines, text_table
from workbench import CORES, Workbench, duckdb

EVENTS, USERS = text_table("events.csv"), text_table("users.csv")
POLARS_LINES = "has_header=False, separator='\\x01', quote_char=None, schema={'l': pl.String}"
# The words of a line l of text.txt. It is tuned to that file's punctuation, as regular expressions are slower.
PROSE_WORDS = "string_split(replace(replace(replace(l, ',', ''), '.', ''), '-', ''), ' ')"


def polars(program: str) -> str:
    return "python -c " + shlex.quote(f"import polars as pl; {program}")


def gnu_sort(memory: str = "4G") -> str:
    return f"sort -S {memory} --parallel={CORES}"


def duckdb_wordcount(source: str, words: str) -> str:
    counts = f"select w, count(*) from (select unnest({words}) w from {source}) where w <> '' group by w order by w"
    return duckdb(f"copy ({counts}) to 'OUT' (header false, delimiter e'\\t')")


def right_counts(source: str) -> str:
    words = "regexp_extract_all(l, '[\\pL\\pM\\p{Nd}_]+')"
    return f"select w, count(*) n from (select unnest({words}) w from {source}) group by w order by w"


def written_counts(path: str) -> str:
    return f"from read_csv('{path}', header=false, delim=e'\\t', auto_detect=false, columns={{w: varchar, n: bigint}})"


def line_sort(name: str, target: float) -> Workload:
    query = f"from {lines(name)} order by l"
    return Workload(
        f"cleave sort {name} -o OUT.txt", want=query, got=f"from {lines('OUT.txt')}", target=target, jvm=f"sort {name}",
        peers={
            "duckdb": duckdb(f"copy ({query}) to 'OUT' {LINES_OUT}"),
            "polars": polars(
                f"pl.scan_csv('{name}', {POLARS_LINES}).sort('l').sink_csv('OUT', include_header=False, quote_style='never')"
            ),
            "gnu-sort": f"{gnu_sort()} {name} -o OUT",
        },
    )


def within(work: Workload, mb: int, flags: str = "") -> Workload:
    """Returns the job under a memory limit, with no peer."""
    return replace(work, cleave=f"{work.cleave} --memory {mb}MB{flags}", max_peak_mb=mb * 13 // 10, peers={}, jvm="", target=0)


WORDCOUNT = Workload(
    "cleave wordcount text.txt -o OUT.tsv", target=4, jvm="wordcount text.txt",
    want=right_counts(lines("text.txt")), got=written_counts("OUT.tsv"),
    peers={
        "duckdb": duckdb_wordcount(lines("text.txt"), PROSE_WORDS),
        "polars": polars(
            f"pl.scan_csv('text.txt', {POLARS_LINES}).select(pl.col('l').str.extract_all(r'(?-u:\\w)+').explode())"
            ".group_by('l').len().sort('l').sink_csv('OUT', include_header=False, separator='\\t')"
        ),
    },
)
SORT = line_sort("random.txt", 2.5)
SORT_CSV = Workload(
    "cleave sort events.csv -k country -k amount:desc -o OUT.csv", target=2.5,
    want=f"from {EVENTS} order by country, amount::decimal(18, 2) desc, id::bigint", got=f"from {text_table('OUT.csv')}",
    peers={
        "duckdb": duckdb(f"copy (from {EVENTS} order by country, amount::double desc) to 'OUT.csv'"),
        "polars": polars(
            "pl.scan_csv('events.csv', infer_schema=False)"
            ".sort(['country', pl.col('amount').cast(pl.Float64)], descending=[False, True]).sink_csv('OUT')"
        ),
    },
)
GROUP = Workload(
    "cleave group events.csv -k user --count --sum amount -o OUT.csv", target=2,
    want=f"select user u, count(*) n, sum(amount::decimal(18, 2))::decimal(18, 2) s from {EVENTS} group by 1 order by 1",
    got="from read_csv('OUT.csv', header=true, auto_detect=false, columns={u: varchar, n: bigint, s: 'decimal(18,2)'})",
    peers={
        "duckdb": duckdb("copy (select user, count(*), sum(amount) from 'events.csv' group by 1 order by 1) to 'OUT.csv'"),
        "polars": polars(
            "pl.scan_csv('events.csv').group_by('user').agg(pl.len(), pl.col('amount').sum()).sort('user').sink_csv('OUT')"
        ),
    },
)
JOIN = Workload(
    "cleave join events.csv users.csv -k user -o OUT.csv", target=2,
    want=f"from {EVENTS} e join {USERS} u using (user)", got=f"from {text_table('OUT.csv')}", ordered=False,
    peers={
        "duckdb": duckdb(f"set preserve_insertion_order=false; copy (from {EVENTS} e join {USERS} u using (user)) to 'OUT.csv'"),
        "polars": polars(
            "pl.scan_csv('events.csv', infer_schema=False)"
            ".join(pl.scan_csv('users.csv', infer_schema=False), on='user').sink_csv('OUT')"
        ),
    },
)

WORKLOADS = {
    "wordcount": WORDCOUNT,
    "wordcount-example": replace(
        WORDCOUNT, cleave=f"wordcount text.txt OUT {CORES}", got=written_counts("OUT/part-*"), target=2, jvm=""
    ),
    "sort-random": SORT,
    "sort-urls": line_sort("urls.txt", 3),
    "sort-spill": replace(
        within(SORT, 100), target=2,
        peers={
            # DuckDB needs the higher limit here, and its peak is reported beside its time.
            "duckdb": duckdb(f"set memory_limit='200MB'; set temp_directory='OUT.tmp'; copy ({SORT.want}) to 'OUT' {LINES_OUT}"),
            "gnu-sort": f"{gnu_sort('100M')} random.txt -o OUT",
        },
    ),
    "sort-64-parts": Workload(  # they may cost 15% more than one file
        "cleave sort random.txt -n 64 -o OUT", want=SORT.want, got=f"from {lines('OUT/part-*')}",
        peers={"one file": SORT.cleave}, target=1 / 1.15,
    ),
    "sort-csv": SORT_CSV,
    "sort-jsonl": Workload(
        "cleave sort events.jsonl -k ts -o OUT.jsonl", target=2.5,
        want="from 'events.jsonl' order by ts, id", got="from 'OUT.jsonl'",
        recipes={"events.jsonl": duckdb("copy (from 'events.csv' limit 6 * (BYTES // 1000)) to 'NEW'")},
        peers={
            "duckdb": duckdb("copy (from 'events.jsonl' order by ts) to 'OUT.jsonl'"),
            "polars": polars("pl.scan_ndjson('events.jsonl').sort('ts').sink_ndjson('OUT')"),
        },
    ),
    "sort-parquet": Workload(
        "cleave sort events.parquet -k user -k ts -o OUT.parquet", target=1.5, max_size=1.15,
        want="from 'events.parquet' order by user, ts, id", got="from 'OUT.parquet'",
        recipes={"events.parquet": duckdb("copy (from 'events.csv') to 'NEW'")},
        peers={
            "duckdb": duckdb("copy (from 'events.parquet' order by user, ts) to 'OUT.parquet'"),
            "polars": polars("pl.scan_parquet('events.parquet').sort(['user', 'ts']).sink_parquet('OUT', compression='snappy')"),
        },
    ),
    "group": GROUP,
    "group-spill": within(GROUP, 100),
    "join": JOIN,
    "join-spill": within(JOIN, 100),
}


def run(bench: Workbench, names: list[str]) -> bool:
    return all([compare(bench, name, WORKLOADS[name], bench.settings.mb).passed for name in names])
