package file_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/snapshot"
	"github.com/stocktake/stocktake/connector/connectortest"
	"github.com/stocktake/stocktake/connector/file"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/scope"
)

func TestContract(t *testing.T) {
	for path, unsealed := range map[string]bool{"testdata/postgres.csv": true, "testdata/snapshot.jsonl": false} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			connectortest.Run(t, connectortest.Subject{
				Connector: file.Connector{},
				URL:       "file:" + path,
				BadURLs:   []string{"file:", "file:a.csv?complete=maybe", "file:a.csv?whole=true", "file:a.csv?path=b"},
				File:      &connectortest.File{Path: path, URL: func(path string) string { return "file:" + path }, Unsealed: unsealed},
			})
		})
	}
}

func capture(t testing.TB, url string) (*catalog.Snapshot, error) {
	return try.Capture(t, file.Connector{}, url)
}

func captureText(t testing.TB, text, query string) (*catalog.Snapshot, error) {
	path := filepath.Join(t.TempDir(), "export")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return capture(t, "file:"+path+query)
}

func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(data)
}

// outline gives a line for each item and column, with its attributes that are not empty.
func outline(t *testing.T, text, query string) (lines []string) {
	s, err := captureText(t, text, query)
	require.NoError(t, err)
	add := func(what string, attributes catalog.Attributes) {
		for _, a := range attributes {
			if a.Value != "" {
				what += " " + a.Name + "=" + a.Value
			}
		}
		lines = append(lines, what)
	}
	for item := range s.Items(nil) {
		add(fmt.Sprint(item.Kind, " ", item.Place), item.Attributes)
		for _, field := range item.Fields {
			add("  "+field.Name, field.Attributes)
		}
	}
	return lines
}

func TestExportsOfEachSystem(t *testing.T) {
	for name, tc := range map[string]struct {
		text, query string
		want        []string
	}{
		"PostgreSQL": {text: fixture(t, "postgres.csv"), want: []string{
			"database hr", "schema hr.public", "table hr.public.staff",
			"  name description=Full name nullable=false position=1 type=text",
			"database shop", "schema shop.people", "table shop.people.clients",
			"  mood nullable=false position=1 type=mood",
			"schema shop.sales", "view shop.sales.big_orders",
			"  id nullable=true position=1 type=integer",
			"table shop.sales.orders",
			`  id default=nextval('"Orders_id"'::regclass) nullable=false position=1 type=integer`,
			"  total default=0 description=Gross, in € nullable=true position=2 type=numeric(10,2)",
			"  note description=What the café wrote nullable=true position=3 type=character varying(4000)",
			"  tags nullable=true position=4 type=text[]",
		}},
		"psql, aligned": {
			text: " table_schema | table_name | column_name\n----+----+----\n pg_catalog | pg_am | oid\n public | t | null\n(2 rows)\n\n",
			want: []string{"schema public", "table public.t", "  null"},
		},
		"mysql --batch": {
			text: "TABLE_CATALOG\tTABLE_SCHEMA\tTABLE_NAME\tCOLUMN_NAME\tCOLUMN_DEFAULT\tDATA_TYPE\tCOLUMN_TYPE\tCOLUMN_COMMENT\n" +
				"def\tsys\tversion\tv\tNULL\tint\tint\t\ndef\tshop\tt\tn\tNULL\tint\tint unsigned\tin 5\" units\n",
			want: []string{"database shop", "table shop.t", `  n description=in 5" units type=int unsigned`},
		},
		"sqlcmd": {
			text: "TABLE_CATALOG,TABLE_SCHEMA,TABLE_NAME,COLUMN_NAME,DATA_TYPE,CHARACTER_MAXIMUM_LENGTH\n---,---,---,---,---,---\n" +
				"Shop,dbo,T,A,nvarchar,-1\nShop,dbo,T,B,text,2147483647\n\n(2 rows affected)\n",
			want: []string{"database Shop", "schema Shop.dbo", "table Shop.dbo.T", "  A type=nvarchar(max)", "  B type=text"},
		},
		"Snowflake": {
			text: "TABLE_CATALOG,TABLE_SCHEMA,TABLE_NAME,TABLE_TYPE,COLUMN_NAME,DATA_TYPE,CHARACTER_MAXIMUM_LENGTH,COMMENT\n" +
				"DW,GOLD,M,MATERIALIZED VIEW,A,TEXT,\"16,777,216\",\"two\nlines\"\n",
			want: []string{"database DW", "schema DW.GOLD", "view DW.GOLD.M table_type=materialized", "  A description=two\nlines type=TEXT(16777216)"},
		},
		"Oracle": {
			text: "OWNER,TABLE_NAME,COLUMN_NAME,DATA_TYPE,DATA_LENGTH,DATA_PRECISION,DATA_SCALE,NULLABLE,COLUMN_ID,CHAR_LENGTH\n" +
				"HR,EMP,NAME,VARCHAR2,80,(null),(null),Y,2,20\nHR,EMP,ID,NUMBER,22,6,0,N,1.0,0\n\n2 rows selected.\n",
			query: "?database=ORCL",
			want: []string{
				"database ORCL", "schema ORCL.HR", "table ORCL.HR.EMP",
				"  ID nullable=false position=1 type=NUMBER(6,0)", "  NAME nullable=true position=2 type=VARCHAR2(20)",
			},
		},
		"a long comment": {
			text: "table,column,comment\nt,a," + strings.Repeat("é", 300) + "\nt,b,short\n",
			want: []string{"database main", "table main.t", "  a description=" + strings.Repeat("é", 300), "  b description=short"},
		},
		"typed by hand": {
			text:  "Our tables\n\nTable; Column Name; Who knows\nOrders; id; Sales\n;;\nORDERS; total;",
			query: "?ignore_case=true",
			want:  []string{"database main", "table main.Orders", "  id", "  total"},
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, tc.want, outline(t, tc.text, tc.query)) })
	}
}

func TestOrderAndSavingMakeNoDifference(t *testing.T) {
	text := fixture(t, "postgres.csv")
	want := outline(t, text, "")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	saved := []string{wide, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSpace(text), text + "\ufeff" + text}
	saved = append(saved, "sep=,\n"+text, strings.ReplaceAll(text, "\n", "\r"))
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		lines := strings.Split(strings.TrimSpace(text), "\n")
		random.Shuffle(len(lines)-1, func(i, j int) { lines[i+1], lines[j+1] = lines[j+1], lines[i+1] })
		saved = append(saved, strings.Join(lines, "\n")+"\n")
	}
	for _, text := range saved {
		assert.Equal(t, want, outline(t, text, ""))
	}
}

func TestBadFilesAreRefusedWithTheirLine(t *testing.T) {
	const head = "table_schema,table_name,column_name,ordinal_position,data_type\ns,t,a,1,integer\n"
	for want, text := range map[string]string{
		"line 1: the file is empty":                 "\ufeff\r\n",
		"line 1: this is neither a snapshot":        "a,b\n1,2\n",
		"line 1: this is not UTF-8":                 "PK\x03\x04\x00\x00",
		"line 1: the file has a header and no rows": "table_name,column_name\n",
		"line 2: the file lists only the server's":  "table_schema,table_name,column_name\npg_catalog,pg_am,oid\n",
		"line 3: the row has 3 of the header's 5":   head + "s,t,b",
		`line 3: the file stops at "inte"`:          head + "s,t,b,2,inte",
		"line 3: a quoted value does not end":       head + "s,t,b,2,\"numeric(1,",
		"line 4: a quoted value does not end":       head + "s,t,b\",2,x\ns,t,c,3,\"x\" y\ns,t,d,4,\"z\"\n",
		"line 3: the row has 6 values":              head + "s,t,b,2,numeric(1,2)\n",
		"line 3: table_schema is empty":             head + ",t,b,2,text\n",
		"line 3: table_schema is given here":        "table_schema,table_name,column_name\n,t,a\ns,t,b\n",
		`line 3: ordinal_position is "2.000"`:       head + "s,t,b,2.000,text\n",
		"line 3: this is not UTF-8":                 head + "s,t,caf\xe9,2,text\n",
		"line 3: the export had 2 rows, and 1":      head + "(2 rows)\n",
		"line 3: the row is longer than":            head + strings.Repeat("x", 5<<20),
		`line 3: table_type is "VIEW" here`:         "table_name,column_name,table_type\nt,a,TABLE\nt,b,VIEW\n",
		`line 2: is_nullable is "perhaps"`:          "table_name,column_name,is_nullable\nt,a,perhaps\n",
		"line 9: the file stops here":               strings.TrimSuffix(fixture(t, "snapshot.jsonl"), "{\"end\":8}\n"),
	} {
		_, err := captureText(t, text, "")
		assert.ErrorContains(t, err, want)
		assert.ErrorAs(t, err, new(*snapshot.LineError))
	}
	_, err := capture(t, "file:testdata")
	assert.ErrorContains(t, err, "is not a file")
	_, err = capture(t, "file:testdata/snapshot.jsonl?complete=true")
	assert.ErrorContains(t, err, "says for itself what it covers")
}

func TestListClaimsOnlyWhatItIsVouchedFor(t *testing.T) {
	for query, want := range map[string]scope.Trust{"": scope.Visible, "?complete=true": scope.Complete} {
		s, err := captureText(t, "table_name,column_name,comment\nt,a,\n", query)
		require.NoError(t, err)
		assert.Equal(t, want, s.Coverage().Listed(scope.Place{"main"}, "table"))
		assert.Equal(t, scope.Unlisted, s.Coverage().Listed(scope.Place{"main"}, "routine"))
		assert.Equal(t, catalog.Item{
			Kind: catalog.KindTable, FieldsListed: want,
			Fields: []catalog.Field{{Name: "a", Attributes: catalog.Attributes{{Name: catalog.AttrDescription}}}},
		}, s.Item(s.Root().Child("main").Child("t"), nil))
	}
}

func TestSnapshotReadsAsItsSourceDid(t *testing.T) {
	text := fixture(t, "snapshot.jsonl")
	s, err := captureText(t, text, "")
	require.NoError(t, err)
	var again strings.Builder
	_, err = s.WriteTo(&again)
	require.NoError(t, err)
	assert.Equal(t, strings.TrimSpace(text), again.String())
	assert.False(t, s.Coverage().Verdict(scope.Place{"shop", "people"}, "schema").Judged())
}

func TestServerIsTheSystemBehindTheFile(t *testing.T) {
	server := func(text, query string) string {
		s, err := captureText(t, text, query) // under a new name each time
		require.NoError(t, err)
		return s.Origin.Server
	}
	at := func(host string) string {
		return `{"format":"stocktake-snapshot","version":1,"origin":{"addresses":[{"host":"` + host + `"}]}}` + "\n" + `{"end":0}`
	}
	list := fixture(t, "postgres.csv")
	assert.Equal(t, server(at("a"), ""), server(at("a"), ""))
	assert.NotEqual(t, server(at("a"), ""), server(at("b"), ""))
	assert.Equal(t, server(list, ""), server(list, ""))
	assert.NotEqual(t, server(list, "?server=live"), server(list, "?server=test"))
}

func FuzzColumns(f *testing.F) {
	f.Add(fixture(f, "postgres.csv"))
	f.Add("Table;Column\n---\nt;\"a\"\n(1 row)")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := captureText(t, text, "")
		if err != nil {
			require.ErrorAs(t, err, new(*snapshot.LineError))
			return
		}
		_, err = s.WriteTo(new(strings.Builder))
		require.NoError(t, err)
	})
}

func BenchmarkMillionRows(b *testing.B) {
	path := filepath.Join(b.TempDir(), "columns.csv")
	f, err := os.Create(path)
	require.NoError(b, err)
	w := bufio.NewWriter(f)
	fmt.Fprintln(w, "table_catalog,table_schema,table_name,column_name,ordinal_position,is_nullable,data_type,character_maximum_length,comment")
	for i := range 1_000_000 {
		fmt.Fprintf(w, "shop,s%d,table_%d,column_%d,%d,YES,varchar,%d,what it holds\n", i%50_000%40, i%50_000, i%977, i/50_000+1, i%200+1)
	}
	require.NoError(b, w.Flush())
	require.NoError(b, f.Close())
	for b.Loop() {
		s, err := capture(b, "file:"+path)
		require.NoError(b, err)
		require.Equal(b, 1_050_041, s.Len())
	}
}
