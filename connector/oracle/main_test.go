package oracle_test

import (
	"testing"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/oracle"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/oracle"
)

// The stand-in is reached through its own driver, so nothing connects to this address.
const url = "oracle://127.0.0.1:15210/sales.example.com"

type col = fake.Column

func numbers(names ...string) (columns []col) {
	for _, name := range names {
		columns = append(columns, col{Name: name})
	}
	return columns
}

func empty(t testing.TB, version string) (*fake.Database, oracle.Connector) {
	d := fake.New(version)
	db := d.DB()
	t.Cleanup(func() {
		db.Close()
		d.Close()
	})
	d.Users("HR", "MART", "CLERK")
	return d, oracle.Connector{DB: db}
}

// sales has some of everything.
func sales(t testing.TB, version string) (*fake.Database, oracle.Connector) {
	d, c := empty(t, version)
	d.Type("HR.POINT", numbers("X", "Y")...)
	d.Type("HR.ADDRESS", col{Name: "STREET", Type: "VARCHAR2", Length: 40}, col{Name: "AT", Type: "HR.POINT"})
	d.Insert(
		"dba_coll_types",
		"owner, type_name, elem_type_name, elem_type_owner",
		[]any{"HR", "ADDRESSES", "ADDRESS", "HR"},
	)
	d.Table("HR.DEPT", col{Name: "ID", Precision: 4, Scale: 0, NotNull: true}, col{Name: "SITES", Type: "HR.ADDRESSES"})
	d.Key("HR.DEPT", "SYS_C007001", "P", "ID")
	d.Table("HR.EMP",
		col{Name: "ID", Precision: 6, Scale: 0, NotNull: true},
		col{Name: "NAME", Type: "VARCHAR2", Length: 30, Chars: true, Comment: "As in the passport"},
		col{Name: "PAY", Precision: 8, Scale: 2, Default: "0 \n"},
		col{Name: "YEARLY", Virtual: true, Default: `"PAY"*12`},
		col{Name: "DEPT_ID", Scale: 0, Default: "NULL"},
		col{Name: "SYS_NC00009$", Virtual: true, Internal: true, Default: `UPPER("NAME")`})
	d.Insert(
		"dba_tab_comments",
		"owner, table_name, comments",
		[]any{"HR", "EMP", "Everyone on the payroll"},
		[]any{"HR", "DEPT", ""},
	)
	d.Exec("UPDATE dba_all_tables SET num_rows = 107, avg_row_len = 70 WHERE table_name = 'EMP'")
	d.Key("HR.EMP", "EMP_PK", "P", "ID")
	d.Key("HR.EMP", "EMP_UK", "U", "NAME", "DEPT_ID")
	d.Key("HR.EMP", "EMP_FK", "HR.SYS_C007001", "DEPT_ID")
	d.Check("HR.EMP", "SYS_C007002", `"ID" IS NOT NULL`)
	d.Check("HR.EMP", "PAID", "pay >= 0 -- never owed\n  or \"NAME\" IS NOT NULL")
	d.Index("HR.EMP", "EMP_NAME", "FUNCTION-BASED NORMAL", "NONUNIQUE", `UPPER("NAME")`, `"PAY"`)
	d.Table("HR.AUDIT_LOG", numbers("EMP_ID", "PAY")...)
	d.Code("HR.AUDIT_LOG", "TRIGGER", `TRIGGER "OLD_HR".audit_log AFTER UPDATE ON emp FOR EACH ROW
BEGIN
  INSERT INTO audit_log VALUES (:new.id, :new.pay);
END;`)
	d.Code(
		"HR.TOP_PAY",
		"FUNCTION",
		"FUNCTION top_pay RETURN NUMBER IS n NUMBER;\nBEGIN\n  SELECT MAX(pay) INTO n FROM emp;\n  RETURN n;\nEND;",
	)
	d.Synonym("PUBLIC.STAFF", "HR.EMP", "")
	d.Synonym("PUBLIC.TOP_PAY", "HR.TOP_PAY", "")

	d.Insert("dba_db_links", "owner, db_link, username, host",
		[]any{"MART", "CRM.EXAMPLE.COM", "APP", "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=crm1)(PORT=1522))" +
			"(CONNECT_DATA=(SERVICE_NAME=crm)))"})
	d.Synonym("MART.PEOPLE", "PUBLIC.STAFF", "")
	d.Synonym("MART.CLIENTS", ".CUSTOMERS", "CRM.EXAMPLE.COM")
	d.Table("MART.COSTS", numbers("DEPT_ID", "TOTAL")...)
	d.View("MART.PAYROLL", "select name, pay * 12 from people WITH READ ONLY\n", numbers("WHO", "AMOUNT")...)
	d.MaterializedView(
		"MART.BY_DEPT",
		"SELECT dept_id, SUM(pay) total FROM hr.emp GROUP BY dept_id",
		numbers("DEPT_ID", "TOTAL")...)
	d.Code("MART.LOADS", "PACKAGE", "PACKAGE loads AS PROCEDURE costs_of(d NUMBER); END;")
	d.Code("MART.LOADS", "PACKAGE BODY", `PACKAGE BODY      loads AS
  PROCEDURE costs_of(d NUMBER) IS
  BEGIN
    INSERT INTO costs SELECT dept_id, pay FROM staff;
    dbms_output.put_line('done');
  END;
END loads;`)
	d.Code("MART.NIGHTLY", "PROCEDURE", "PROCEDURE nightly IS BEGIN loads.costs_of(1); END;")
	return d, c
}

func read(t *testing.T, c oracle.Connector, include ...string) *catalog.Snapshot {
	t.Helper()
	snapshot := try.Read(t, c, url, include...)
	try.Whole(t, snapshot)
	return snapshot
}

func children(snapshot *catalog.Snapshot, place ...string) (names []string) {
	for item := range snapshot.Items(place) {
		if len(item.Place) == len(place)+1 {
			names = append(names, item.Place[len(place)])
		}
	}
	return names
}

// links returns an item's, each as "from relation to column>column", where it is itself a dot.
func links(t *testing.T, snapshot *catalog.Snapshot, place ...string) []string {
	t.Helper()
	item := try.Item(t, snapshot, place...)
	for i := range item.References {
		for _, end := range []*catalog.Name{&item.References[i].From, &item.References[i].To} {
			if !end.IsZero() && end.Connection.IsZero() {
				end.Path = append([]string{""}, end.Path...)
			}
		}
	}
	return try.Links(item)
}
