package record_test

import (
	"fmt"

	"github.com/stocktake/stocktake/harvest/federation/record"
)

func ExampleRules_Judge() {
	rules := record.Rules{
		{ID: 1, Zone: "service", Direction: record.Outbound, Effect: record.Allow},
		{ID: 2, Zone: "lending", Direction: record.Inbound, Effect: record.Allow},
		{ID: 3, Zone: "lending", Direction: record.Inbound, Effect: record.Deny, Fields: []string{"credit"}},
	}
	v := rules.Judge(record.Passage{
		Domain: "customer", From: record.End{Zone: "service", Adaptor: "crm"}, To: record.End{Zone: "lending", Adaptor: "loans"},
		Op: record.Update, Fields: []string{"phone", "credit"},
	})
	fmt.Println(v.Fields, v.Withheld, v.Reason)
	// Output: [phone] [credit] rule 3 of zone lending denies it
}
