package table

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/unicode"

	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	_ "github.com/worldmesh/worldmesh/with/parquet"
)

var idAndWeight = []Column{{Name: "id"}, {Name: "body weight", Numbers: true}}

// read returns the cells of a file, or its refusal.
func read(t *testing.T, content string, decimal byte, columns []Column) string {
	t.Helper()
	source, rows := Source{Path: filepath.Join(t.TempDir(), "t"), Decimal: decimal}, []string(nil)
	if err := os.WriteFile(source.Path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	visit := func(row *Row) error { rows = append(rows, strings.Join(row.Cells, "|")); return nil }
	var err error
	if columns == nil {
		err = source.ReadGrid(visit)
	} else {
		err = source.Read(columns, visit)
	}
	if err != nil && jsonfile.IsBadInput(err) {
		return strings.TrimPrefix(err.Error(), source.Path)
	} else if err != nil {
		t.Fatal(err)
	}
	return strings.Join(rows, " ")
}

func TestCSVReadsTheSameHoweverItWasSaved(t *testing.T) {
	const plain, want = "id,body weight\n007,1234.5\n\"Zoë, Jr.\",-2\n=1,\n", "007|1234.5 Zoë, Jr.|-2 =1|"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for _, text := range []string{
		plain, wide, "\ufeff" + plain, strings.ReplaceAll(plain, "\n", "\r\n"), strings.ReplaceAll(plain, "\n", "\r"),
		"Survey \"A\", by id\n\n,\n" + plain + ",\n \n",
		"sep=;\n ID ;BodyWeight\n007;1.234,5\nZoë, Jr.;−2,0\n'=1;",
		"x\tBody Weight\tid\n\t1\u00a0234,50\t007\n\t\t\n\t-2\tZoe\u0308, Jr.\n\t\t=1\n",
		"id, body weight\n 007 , \"1,234.5\",\n\"Zoë, Jr.\", -02.,\n=1,,\n",
	} {
		if got := read(t, text, 0, idAndWeight); got != want {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestNumberThatCouldBeReadInTwoWaysIsNeverGuessed(t *testing.T) {
	const refused = `:2: body weight: "%s" could have a decimal mark or a mark for thousands`
	for _, c := range []struct {
		rows    string
		decimal byte
		want    string
	}{
		{";1,234", 0, fmt.Sprintf(refused, "1,234")},
		{";1.234\n;7", 0, fmt.Sprintf(refused, "1.234")},
		{";1.234\n;0,5\n;0.5", 0, fmt.Sprintf(refused, "1.234")},
		{`,"1,234"`, 0, fmt.Sprintf(refused, "1,234")},
		{",1.234", 0, "|1.234"},
		{`"a",1.234`, 0, "a|1.234"},
		{";1,234\n;0,5", 0, "|1.234 |0.5"},
		{";1.234\n;0,5", 0, "|1234 |0.5"},
		{";1,234\n;1,000,000", 0, "|1234 |1000000"},
		{";1,234", ',', "|1.234"},
		{";1,234", '.', "|1234"},
		{";1,5", '.', `:2: body weight: "1,5" is not a number with the table's "Decimal" mark`},
		{";.5e-3\n;+1E2", 0, "|0.5e-3 |1E2"},
	} {
		header := "id;body weight\n"
		if c.rows[0] != ';' {
			header = "id,body weight\n"
		}
		if got := read(t, header+c.rows, c.decimal, idAndWeight); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q gives %s, want %s", c.rows, got, c.want)
		}
	}
}

func TestBadTableIsRefusedAtItsLine(t *testing.T) {
	const header = "Title\nid,body weight\n"
	for text, want := range map[string]string{
		"":                           ": the file is empty",
		"PK\x03\x04":                 ": is a workbook",
		"PAR1 and no more":           ": is not a whole Parquet file",
		"Title\nid;body wieght":      `:2: there is no column "body weight" (did you mean "body wieght"?)`,
		"id,ID,body weight":          `:1: there are two columns "id"`,
		header + "a,1\nb,1,5":        ":4: the row has 3 cells and the header has 2",
		header + "a":                 ":3: the row has 1 cells",
		header + "\"a\nb\",1\nc,n/a": `:5: body weight: "n/a" is not a number`,
		header + "a,NaN":             `:3: body weight: "NaN" is not a number`,
		header + "a,1.2.3":           `:3: body weight: "1.2.3" is not a number`,
		header + "Zo\xeb,1":          `:3: id: "Zo\xeb" is not UTF-8`,
		header + "\"a,1\nb,2":        `:3: extraneous or missing " in quoted-field`,
	} {
		if got := read(t, text, 0, idAndWeight); !strings.HasPrefix(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestGridsOfNumbers(t *testing.T) {
	const grid = "1.5|2 3|-4"
	for text, want := range map[string]string{
		"1.5,2\n3,-4": grid, "Height map;\n\n1,5;2;\n3;-4;\n;;\n": grid, " 1.5  2\n3 -4\n": grid, "1,5\t2\n3\t-4": grid,
		"1.5, 2\n3, -4": grid, "1,5 2\n3 -4": grid,
		"1,2\n3":      ":2: the row has 1 numbers, and the first has 2",
		"1,2\n,\n3,4": ":2: a row of the grid has no numbers",
		"a,b\n1,2":    `:1: column 1: "a" is not a number`,
		"1,,2":        `:1: column 2: "" is not a number`,
	} {
		if got := read(t, text, 0, nil); !strings.HasPrefix(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestParquetGivesItsValuesAsText(t *testing.T) {
	type row struct {
		ID     string   `parquet:"ID,dict"`
		Weight *float64 `parquet:"Body Weight"`
		Price  int64    `parquet:"price,decimal(2:10)"`
		Large  uint32   `parquet:"large"`
		Born   int32    `parquet:"born,date"`
	}
	const parquetBatch = 4096 // the rows that are read at once
	rows := make([]row, 2*parquetBatch+3)
	rows[0], rows[len(rows)-1] = row{"007", new(1.234), -150, 1 << 31, 0}, row{ID: "last", Weight: new(1e21)}
	var file bytes.Buffer
	err := parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(parquetBatch+1), parquet.PageBufferSize(999))
	if err != nil {
		t.Fatal(err)
	}
	got := read(t, file.String(), 0, append([]Column{{"price", true}, {Name: "large"}}, idAndWeight...))
	want := "-1.5|2147483648|007|1.234 " + strings.Repeat("0|0|| ", len(rows)-2) + "0|0|last|1000000000000000000000"
	if got != want {
		t.Errorf("got %.80s...%s", got, got[max(len(got)-80, 0):])
	}
	if got := read(t, file.String(), 0, []Column{{Name: "born"}}); !strings.HasPrefix(got, ": born: must hold text") {
		t.Errorf("a date gives %.80s", got)
	}
}
