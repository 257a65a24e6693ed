"""Each operator of the library, from CSV to CSV, beside the query that does the same in DuckDB."""

from dataclasses import replace

from compare import Workload
from shapes import PLAIN
from workbench import duckdb

EVENT = {"id": "bigint", "key": "varchar", "amount": "double", "note": "varchar"}
PAYMENT = {"key": "varchar", "amount": "double"}
LABEL = {"key": "varchar", "label": "varchar"}
NUMBERED, LABELLED = EVENT | {"tag": "bigint"}, EVENT | {"tag": "varchar"}


def scan(path: str, columns: dict[str, str]) -> str:
    types = ", ".join(f"{name}: {kind}" for name, kind in columns.items())
    return f"read_csv('{path}', header=true, auto_detect=false, hive_partitioning=false, columns={{{types}}})"


EVENTS, LABELS = scan(PLAIN.path, EVENT), scan(PLAIN.right, LABEL)


def job(name: str, query: str, columns: dict[str, str], ordered: bool = True, check: str = "from ROWS") -> Workload:
    """Returns the job whose rows are the query's, as far as check, a query of ROWS, can tell."""
    return Workload(
        f"operators {name} {PLAIN.path} {PLAIN.right} OUT.csv", recipes=PLAIN.recipes, target=1, ordered=ordered,
        peers={"duckdb": duckdb("set preserve_insertion_order=false; " * (not ordered) + f"copy ({query}) to 'OUT.csv'")},
        want=check.replace("ROWS", f"({query}) t({', '.join(columns)})"), got=check.replace("ROWS", scan("OUT.csv", columns)),
    )


def parts(name: str, query: str, options: str = "", order: str = "") -> Workload:
    """Returns the job that deals the events out to files, and whose rows are in some order, if any."""
    return Workload(
        f"operators {name} {PLAIN.path} {PLAIN.right} OUT", recipes=PLAIN.recipes, target=1, ordered=bool(order),
        peers={"duckdb": duckdb(f"copy ({query}) to 'OUT' (format csv{options})")},
        want=f"from {EVENTS}" + f" order by {order}" * bool(order),
        got=f"from {scan('OUT/part-*', EVENT)}" + f" order by filename, {order}" * bool(order),
    )


def grouped(name: str, value: str, check: str = "from ROWS") -> Workload:
    return job(name, f"select key, {value}::double from {EVENTS} group by key", PAYMENT, ordered=False, check=check)


def firsts(name: str, order: str, count: int) -> Workload:
    query = f"from {EVENTS} qualify row_number() over (partition by key order by {order}) <= {count}"
    return job(name, query, EVENT, ordered=False)


def joined(name: str, how: str) -> Workload:
    return job(name, f"select e.*, label from {EVENTS} e {how} join {LABELS} using (key)", LABELLED, ordered=False)


def doubled(rows: str) -> str:
    return f"select * replace (amount * 2 as amount) from {rows}"


def sampled(name: str, sample: str, check: str) -> Workload:
    return job(name, f"from {EVENTS} using sample {sample}", EVENT, ordered=False, check=check)


MEDIAN = "quantile_disc(amount, 0.5)"
WORKLOADS = {
    "map": job("map", doubled(EVENTS), EVENT),
    "filter": job("filter", f"from {EVENTS} where amount > 500", EVENT),
    "flat-map": job("flat-map", f"select key, unnest([note[:16], note[17:]]) from {EVENTS}", LABEL),
    "map-partition": job("map-partition", f"select *, sum(id) over (rows unbounded preceding) from {EVENTS}", NUMBERED),
    "union": job("union", f"from {EVENTS} union all from {EVENTS}", EVENT),
    "zip-with-index": job("zip-with-index", f"select *, row_number() over () - 1 from {EVENTS}", NUMBERED),
    "sample": sampled("sample", "10% (bernoulli)", f"select round(50 * count(distinct id) / (select count(*) from {EVENTS})) from ROWS"),
    "sample-n": sampled("sample-n", "1000 rows", "select count(distinct id) from ROWS"),
    "broadcast": job("broadcast", f"from {EVENTS} where amount > (select max(amount) / 2 from {EVENTS})", EVENT),
    "iterate": replace(
        job("iterate", doubled(f"({doubled(f'({doubled(EVENTS)})')})"), EVENT),
        peers={"duckdb": duckdb(
            f"create table t as from {EVENTS}; " + f"create or replace table t as {doubled('t')}; " * 3 + "copy t to 'OUT.csv'"
        )},
    ),
    "sort": replace(job("sort", f"from {EVENTS} order by key", EVENT), want=f"from {EVENTS} order by key, id"),
    "sort-first": job("sort-first", f"from {EVENTS} order by amount, id limit 100", EVENT),
    "by-range": parts("by-range", f"from {EVENTS} order by key", order="key, id"),
    "by-hash": parts("by-hash", f"select *, hash(key) % 8 part from {EVENTS}", ", partition_by part"),
    "rebalance": parts("rebalance", f"from {EVENTS}", order="id"),
    "distinct": replace(
        firsts("distinct", "id", 1), peers={"duckdb": duckdb(f"copy (select distinct on (key) * from {EVENTS}) to 'OUT.csv'")}
    ),
    "sum": grouped("sum", "sum(amount)", check="select key, round(amount, 2) from ROWS"),
    "reduce": grouped("reduce", "max(amount)"),
    "count": grouped("count", "count(*)"),
    "group-max": firsts("group-max", "amount desc, id", 1),
    "group-reduce": grouped("group-reduce", MEDIAN),
    "group-first": firsts("group-first", "amount, id", 2),
    "min": job("min", f"from {EVENTS} order by amount, id limit 1", EVENT),
    "join": joined("join", "inner"),
    "left-join": joined("left-join", "left"),
    "full-join": joined("full-join", "full"),
    "semi-join": job("semi-join", f"from {EVENTS} e semi join {LABELS} using (key)", EVENT, ordered=False),
    "anti-join": job("anti-join", f"from {EVENTS} e anti join {LABELS} using (key)", EVENT, ordered=False),
    "cross": job("cross", f"select e.*, label from {EVENTS} e, (from {LABELS} limit 2)", LABELLED, ordered=False),
    "co-group": job(
        "co-group", f"select label, {MEDIAN} from {EVENTS} e join {LABELS} using (key) group by key, label", PAYMENT, ordered=False
    ),
}
