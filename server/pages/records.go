package pages

import (
	"slices"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
)

func (s *site) addRecords() {
	s.pages["records"] = page{section: "records", show: s.showRecords, actions: actions{"find": s.findRecords}}
	s.pages["record"] = page{section: "records", show: s.showRecord, actions: actions{"assemble": s.assemble, "merge": s.merge, "split": s.split}}
}

type recordsData struct {
	Domains []federation.DomainInfo
	Domain  federation.DomainInfo
	Records sheet[record.Entity]
}

// domains returns them all, and the one that the page is about.
func (s *site) domains(v *visit) (data recordsData, err error) {
	if err = s.catalog.Require(v.ctx, catalog.ViewRecords); err == nil {
		data.Domains, err = s.hub.Domains(v.ctx)
	}
	if len(data.Domains) > 0 {
		data.Domain = data.Domains[max(slices.IndexFunc(data.Domains, func(d federation.DomainInfo) bool { return d.Name == v.Query("domain") }), 0)]
	}
	return data, err
}

func (s *site) showRecords(v *visit) (any, error) {
	data, err := s.domains(v)
	if err != nil || len(data.Domains) == 0 {
		return data, err
	}
	q := federation.Query{Domain: data.Domain.Name, Text: v.field("text"), MinLinks: v.number("links"), Limit: decisionsSize + 1}
	if q.Text == "" {
		q.After = record.EntityID(v.Query("after"))
	}
	data.Records, err = sheetAfter(v, decisionsSize, s.hub.Records(v.ctx, q), "after", func(r record.Entity) any { return r.ID })
	return data, err
}

// findRecords is a POST that changes nothing: what is looked for is data, and stays out of addresses.
func (s *site) findRecords(v *visit) error {
	if text := v.field("text"); text != "" {
		v.Result = text
	}
	return nil
}

// firstValue returns what the first link that has a key field says.
func firstValue(r record.Entity, field string) string {
	for _, link := range r.Links {
		if value := link.Keys[field]; value != "" {
			return value
		}
	}
	return ""
}

func (s *site) showRecord(v *visit) (any, error) {
	r, err := s.hub.Entity(v.ctx, record.EntityID(v.Query("id")))
	if err != nil {
		return nil, err
	}
	domain, err := s.hub.Domain(v.ctx, r.Domain)
	return struct {
		record.Entity
		Keys []record.Field
	}{r, domain.Keys()}, err
}

func (s *site) assemble(v *visit) error {
	assembly, err := s.hub.Assemble(v.ctx, record.EntityID(v.Query("id")))
	if err == nil {
		v.Result = assembly
	}
	return err
}

func (s *site) merge(v *visit) error {
	_, err := s.hub.Merge(v.ctx, record.RowLinkID(v.field("a")), record.RowLinkID(v.field("b")))
	return v.say(err, "The two rows are in one record, on your word.")
}

func (s *site) split(v *visit) error {
	_, err := s.hub.Split(v.ctx, record.RowLinkID(v.field("a")))
	return v.say(err, "The row now has a record of its own.")
}
