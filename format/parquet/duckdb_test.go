package parquet_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/testenv"
)

const everyType = `select i, i % 3 = 0 as flag, (i % 200 - 100)::tinyint as tiny, (4294967295 - i * 9)::uinteger as u32,
	case when i % 2 = 0 then 18446744073709551615 - i else i end::ubigint as u64, ((i - 900) / 10)::float as f32,
	case when i % 5 > 0 then i / 7 - 50 end as f64, case when i = 7 then 'nan'::double else i end as nan,
	((i - 500) * 1234567890123.4567)::decimal(20,4) as wide, ((i - 9) / 100)::decimal(9,2) as narrow,
	date '1969-12-01' + i::int as day, make_timestamp_ns(i * 1000000007 - 5) as ns, to_timestamp(i) as utc,
	time '00:00:01' + to_seconds(i * 17) as clock, md5(i::text)::uuid as id, 'few' || i % 7 as few,
	case when i % 4 > 0 then 'https://example.org/' || repeat('é', i * 31 % 90) || i end as url,
	case i % 4 when 0 then null when 1 then [] else [i, null, i % 9] end as list,
	case when i % 6 > 0 then {'a': nullif(i % 5, 0), 'tags': [['x' || i], [], null]} end as s, map {'k' || i % 3: i} as m
	from range(3000) t(i)`

// checkRewrite has DuckDB compare a file with a copy that was read and written in little memory.
func checkRewrite(t *testing.T, in string) (out string) {
	table := open(t, in)
	rows := must(readRows(table, cramped()))
	if !slices.Equal(rows, must(readRows(table, roomy()))) {
		t.Error("the rows depend on the memory")
	}
	out = write(t, table.Format(nil), rows...)
	if !slices.Equal(rows, must(readRows(open(t, out), roomy()))) {
		t.Error("the rows changed")
	}
	for _, query := range []string{"from $A", "select * exclude (file_name) from parquet_schema($A)", "select key, value from parquet_kv_metadata($A)"} {
		if got, want := duckDB(t, query, out), duckDB(t, query, in); got != want {
			t.Errorf("%s:\n%.1000s\nwant\n%.1000s", query, got, want)
		}
	}
	return out
}

func outsideFiles(t *testing.T) []string {
	paths := must(filepath.Glob(filepath.Join(testenv.Setting(t, "CLEAVE_TEST_DATA"), "parquet-testing", "*.parquet")))
	if len(paths) == 0 {
		t.Fatal("no files")
	}
	return paths
}

func TestOutsideFiles(t *testing.T) {
	for _, path := range outsideFiles(t) {
		t.Run(filepath.Base(path), func(t *testing.T) { checkRewrite(t, path) })
	}
}

// These files have no page checksums, so the damage reaches the decoders.
func TestDamagedOutsideFiles(t *testing.T) {
	random, scratch := rand.New(rand.NewPCG(3, 4)), save(t, nil)
	for _, path := range outsideFiles(t) {
		good := must(os.ReadFile(path))
		for range min(300, 2<<20/len(good)) {
			damaged := slices.Clone(good)
			damaged[random.IntN(len(good))] = byte(random.Uint32())
			readDamaged(t, scratch, damaged)
		}
	}
}

func TestEveryTypeAndCodec(t *testing.T) {
	for _, options := range []string{"snappy", "zstd, parquet_version v2", "gzip, field_ids 'auto'", "brotli", "lz4_raw", "uncompressed"} {
		t.Run(options, func(t *testing.T) {
			in := fromSQL(t, everyType, ", kv_metadata {owner: 'sales', empty: ''}, compression "+options)
			out := checkRewrite(t, in)
			const statistics = "select path_in_schema, stats_min_value, stats_max_value, if(path_in_schema like '%,%', 0, stats_null_count) from parquet_metadata($A)"
			if got, want := duckDB(t, statistics, out), duckDB(t, statistics, in); got != want {
				t.Errorf("statistics:\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestCellsAndProject(t *testing.T) {
	in := fromSQL(t, everyType, "")
	table := open(t, in)
	var columns []format.Column
	for name := range strings.FieldsSeq("1 FLAG tiny u32 u64 f32 f64 wide narrow day ns utc clock id url s.a") {
		columns = append(columns, must(table.Column(name)))
	}
	projected, newBuilder, err := table.Project(append(columns, format.Column{Name: "sum", Index: format.Computed, Type: format.Decimal, Scale: 5}))
	must(0, err)
	read, build, cells := table.NewCellReader(columns), newBuilder(), make([]format.Cell, len(columns)+1)
	var rows []format.Row
	for i, row := range must(readRows(table, roomy())) {
		must(read([]format.Row{row}, cells))
		cells[len(columns)] = cells[7]
		rows = append(rows, format.Row{Data: string(must(build(nil, cells)))})
		if i == 0 {
			var text []byte
			for _, cell := range cells[:len(columns)] {
				text = append(format.AppendCell(text, cell), '|')
			}
			const want = "0|true|-100|4294967295|18446744073709551615|-90||-617283945061728.3500|-0.09|1969-12-01|" +
				"1969-12-31T23:59:59.999999995Z|1970-01-01|00:00:01.000000|cfcd2084-95d5-65ef-66e7-dff9f98764da|||"
			if got := strings.Replace(string(text), "-90.0|", "-90|", 1); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
	}
	want := duckDB(t, "select i, flag, tiny, u32, u64, f32, f64, wide, narrow, day, ns, utc, clock, id, url, s.a, wide::decimal(38,5) from $A", in)
	if got := duckDB(t, "from $A", write(t, projected.Format(nil), rows...)); got != want {
		t.Errorf("got\n%.600s\nwant\n%.600s", got, want)
	}
	cells[len(columns)] = format.Cell{Kind: format.LiteralCell, Text: "1e33"}
	_, err = build(nil, cells)
	wantError(t, err, `"sum"`, "does not fit")
	for name, message := range map[string]string{"list": "list or a map", "m.key_value.key": "list or a map", "s": `"s.a"`, "nope": `"tiny"`, "99": "1 to 20"} {
		_, err := table.Column(name)
		wantError(t, err, message)
	}
}
