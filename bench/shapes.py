"""Inputs that nobody tuned for, as lines and as tables, with the recipes that make them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from core import PROSE_WORDS
from inputs import LINES_OUT
from workbench import duckdb

SMALL_FILES = 10_000


@dataclass(frozen=True)
class Shape:
    path: str  # a file or a glob
    recipes: Mapping[str, str] = field(default_factory=dict)
    piped: bool = False
    words: str = PROSE_WORDS  # for lines: DuckDB's quickest way to split a line l
    columns: tuple[str, ...] = ()  # for CSV: id, key, amount and others
    right: str = ""  # for a table: the one to join it with


def chinese(salt: str) -> str:
    """Returns an expression for two or three Chinese characters, of which some are much commoner than others."""
    def character(place: int) -> str:
        return f"chr(19967 + pow(3000, hash(3 * ({salt}) + {place} + SEED) % 10007 / 10007)::int)"

    return f"{character(0)} || {character(1)} || if(hash({salt}) % 4 = 0, {character(2)}, '')"


def distinct(number: str) -> str:
    """Returns an expression for a word that no other number has: an odd factor permutes the remainders."""
    return f"'w' || to_base((({number} + SEED) * 2654435761 % 1099511627776), 36)"


def from_shell(name: str, command: str) -> Shape:
    return Shape(name, {name: command})


def from_sql(name: str, line: str, line_bytes: int, words: str = "string_split(l, ' ')") -> Shape:
    query = f"select {line} from range(BYTES // {line_bytes}) t(i)"
    return Shape(name, {name: duckdb(f"copy ({query}) to 'NEW' {LINES_OUT}")}, words=words)


def compressed(plain: Shape, program: str, extension: str) -> Shape:
    path = plain.path + extension
    return replace(plain, path=path, recipes={**plain.recipes, path: f"{program} -c {plain.path} > NEW"})


PROSE = Shape("text.txt")
LINES = {
    "presorted": from_shell("presorted.txt", "sort -S 1G text.txt > NEW"),
    "reversed": from_shell("reversed.txt", "sort -S 1G -r text.txt > NEW"),
    "equal": from_sql("equal.txt", "'the same line again and again and again'", 40),
    "few": from_sql("few.txt", "'the service answered with status ' || 200 + hash(i + SEED) % 8", 37),
    "distinct": from_sql("distinct.txt", " || ' ' || ".join(distinct(f"8 * i + {n}") for n in range(8)), 78),
    "2-byte": from_sql("2-byte.txt", "chr(97 + (hash(i + SEED) % 26)::int)", 2, words="[l]"),
    "1mb": from_shell("1mb.txt", "{ tr '\\n' ' ' < text.txt; echo; } | fold -b -w 1000000 > NEW"),
    "chinese": from_sql(
        "chinese.txt", " || '，' || ".join(chinese(f"8 * i + {n}") for n in range(8)) + " || '。'", 79,
        words="string_split(replace(l, '。', ''), '，')",
    ),
    "files": Shape(
        "texts/*.txt", {"texts": f"mkdir NEW; split -n l/{SMALL_FILES} -d -a 5 --additional-suffix=.txt text.txt NEW/"}
    ),
    "gzip": compressed(PROSE, "gzip", ".gz"),
    "zstd": compressed(PROSE, "zstd", ".zst"),
    "pipe": replace(PROSE, piped=True),
}

AMOUNT = "(hash(i + SEED) % 100000 / 100)::decimal(18, 2)"
USER = "'u' || hash(hash(i + SEED) % (BYTES // 2500)) % 1000000007"


def table(name: str, key: str, others: Mapping[str, str], row_bytes: int, options: str = "", amount: str = AMOUNT) -> Shape:
    """Returns a table with a text key, and another that has every fourth of its keys once."""
    columns = {"id": "i", "key": key, "amount": amount, **others}
    rows = f"from range(BYTES // {row_bytes}) t(i)"
    selected = ", ".join(f"{value} as {column}" for column, value in columns.items())
    keys = f"select key, 'label' || hash(key) % 1000 as label from (select distinct {key} as key {rows})"
    right = f"right-{name}"
    return Shape(name, columns=tuple(columns), right=right, recipes={
        name: duckdb(f"copy (select {selected} {rows}) to 'NEW' {options}"),
        right: duckdb(f"copy ({keys} qualify row_number() over (order by key) % 4 = 1 order by hash(key)) to 'NEW' {options}"),
    })


def narrow(name: str, key: str, options: str = "") -> Shape:
    return table(name, key, {"note": "md5(i::varchar)"}, 58, options)


PLAIN = narrow("plain.csv", USER)
SPLIT_CSV = (
    f"mkdir NEW; awk -v rows=$((BYTES / 58)) 'NR == 1 {{ header = $0; next }} "
    f'{{ name = sprintf("NEW/%05d.csv", (NR - 2) * {SMALL_FILES} / rows) }} '
    "name != open { close(open); open = name; print header > open } { print > open }' plain.csv"
)
TABLES = {
    "presorted": narrow("presorted.csv", "printf('k%09d', i // 4)"),
    "reversed": narrow("reversed.csv", "printf('k%09d', 999999999 - i // 4)"),
    "equal": narrow("equal.csv", "'everyone'"),
    "few": narrow("few.csv", "'region' || hash(i) % 8"),
    "distinct": narrow("distinct.csv", distinct("i")),
    "chinese": narrow("chinese.csv", chinese("i")),
    "300-columns": table("wide.csv", USER, {f"c{n}": f"hash(300 * i + {n}) % 10000" for n in range(297)}, 1475),
    "quoted": narrow("quoted.csv", USER, "(force_quote *)"),
    "files": replace(PLAIN, path="tables/*.csv", recipes={**PLAIN.recipes, "tables": SPLIT_CSV}),
    "gzip": compressed(PLAIN, "gzip", ".gz"),
    "zstd": compressed(PLAIN, "zstd", ".zst"),
    "pipe": replace(PLAIN, piped=True),
    "parquet": table(
        "nested.parquet", f"if(hash(i) % 10 = 0, null, {USER})",
        {
            "tags": "if(i % 7 = 0, null, ['tag' || hash(i + n) % 500 for n in range(i % 4)])",
            "place": "{town: if(i % 5 = 0, null, 'town' || hash(i) % 3000), height: hash(i + 1) % 9000 / 3}",
        },
        80, amount=f"if(i % 11 = 0, null, {AMOUNT})",
    ),
}
