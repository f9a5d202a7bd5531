package server_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

// federate sets up two events adaptors that share one customer, with a change waiting for the second.
func (s *site) federate() record.Entity {
	s.do("PUT /domains/customer", `{"fields":[{"name":"number","key":"id"},{"name":"name","key":"name"},{"name":"credit","type":"decimal"}]}`)
	s.do("PUT /domains/spare", `{"fields":[{"name":"name","key":"name"}]}`)
	s.do("PUT /zones/bank", `{"stewards":["steward"]}`)
	s.do("PUT /zones/spare", `{"stewards":[]}`)
	s.do("POST /zone-rules", `{"zone":"bank","direction":"outbound","effect":"allow"}`)
	s.do("POST /zone-rules", `{"zone":"bank","direction":"inbound","effect":"allow","fields":["credit"]}`)
	for _, name := range []string{"shop", "loans"} {
		s.do("POST /adaptors", `{"name":"`+name+`","url":"events:","domain":"customer","zone":"bank","mode":"standard","users":["reader"]}`)
		s.do("POST /adaptors/"+name+"/rows", `{"row":"7","values":{"number":4711,"name":"Robin Ashgrove"}}`)
	}
	s.do("PUT /adaptors/shop/rows", `{"row":"7","values":{"credit":12345678901234567890.50,"name":null}}`)
	return decode[record.Entity](s.t, s.do("POST /records/locate", `{"adaptor":"loans","row":"7"}`))
}

// addReview returns an answer to a pair that waits.
func (s *site) addReview() (answer string) {
	s.federate()
	s.do("PUT /domains/person", `{"fields":[{"name":"number","key":"id"},{"name":"name","key":"name"},{"name":"phone","key":"phone"},{"name":"email","key":"email"}]}`)
	for name, number := range map[string]string{"a": "C1", "b": "K92837"} {
		s.do("POST /adaptors", `{"name":"`+name+`","url":"events:","domain":"person","zone":"bank"}`)
		s.do("POST /adaptors/"+name+"/rows", `{"row":"1","values":{"number":"`+number+`","name":"Robin Ashgrove","phone":"07700 900123","email":"robin@ashgrove.example"}}`)
	}
	pair := decode[page[record.Review]](s.t, s.do("GET /record-reviews?domain=person", "")).Items[0]
	return `{"a":"` + string(pair.A.ID) + `","b":"` + string(pair.B.ID) + `","same":true}`
}

func (s *site) addTableAdaptor() (name string) {
	s.federate()
	db := pgtest.Shared(s.t).NewDatabase(s.t)
	db.Exec(s.t, "CREATE TABLE people (id int PRIMARY KEY, number text); INSERT INTO people VALUES (1, '4711')")
	s.do("POST /adaptors", `{"name":"people","url":"`+db.URL()+`","table":"people","columns":{"number":""},"domain":"customer","zone":"bank"}`)
	return "people"
}

func TestDataEventsOverHTTP(t *testing.T) {
	s := newSite(t, setup{})
	require.Len(t, s.federate().Links, 2)

	writes := decode[page[record.Write]](t, s.do("POST /adaptors/loans/collect", "")).Items
	require.Equal(t, []record.Write{{Delivery: 1, Op: record.Update, Row: "7", Values: record.Values{"credit": "12345678901234567890.5"}, Known: record.Values{"name": "Robin Ashgrove", "number": "4711"}}}, writes)
	s.do("POST /adaptors/loans/acknowledge", `{"receipts":[{"delivery":"1"}]}`)
	assert.Empty(t, decode[page[record.Write]](t, s.do("POST /adaptors/loans/collect", "")).Items)

	echo := `{"events":[{"op":"update","row":"7","values":{"credit":"12345678901234567890.500"}}]}`
	assert.Empty(t, decode[federation.Outcome](t, s.do("POST /adaptors/loans/events", echo)).Routes)

	for _, refused := range []struct {
		status      int
		route, body string
	}{
		{http.StatusConflict, "PATCH /adaptors/loans", `{"mode":"discovery","change_version":9}`},
		{http.StatusUnprocessableEntity, "PUT /adaptors/shop/rows", `{"row":"7","values":{"credit":"Ashgrove"}}`},
		{http.StatusUnprocessableEntity, "PUT /adaptors/shop/rows", `{"row":"7","values":{"credit":["Ashgrove"]}}`},
		{http.StatusNotFound, "POST /records/locate", `{"adaptor":"loans","row":"Ashgrove"}`},
	} {
		got := s.as("sysadmin", refused.route, refused.body)
		assert.Equal(t, refused.status, got.status, got.body)
		assert.NotContains(t, got.body+s.log.String(), "Ashgrove")
	}
}
