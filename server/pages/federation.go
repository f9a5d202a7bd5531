package pages

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
)

// spareFields is how many blank rows the form of a domain has.
const spareFields = 5

func (s *site) addFederation() {
	s.pages["domains"] = page{section: "domains", show: func(v *visit) (any, error) { return s.hub.Domains(v.ctx) }}
	s.pages["domain"] = page{section: "domains", show: s.showDomain, long: true, actions: actions{
		"save": s.saveDomain, "more": moreFields, "retrain": s.retrain, "remove": s.removeDomain,
	}}
	s.pages["zones"] = page{section: "zones", show: s.showSetup, actions: actions{
		"save": s.saveZone, "remove": s.removeZone, "add-rule": s.addRule, "remove-rule": s.removeRule,
	}}
	s.pages["adaptors"] = page{section: "adaptors", show: s.showSetup, long: true, actions: actions{
		"add": s.addAdaptor, "remove": s.removeAdaptor,
		"scan": s.scan, "pause": s.setAdaptor, "resume": s.setAdaptor, "discovery": s.setAdaptor, "standard": s.setAdaptor,
	}}
}

type domainData struct {
	federation.DomainInfo
	// Rows are those of the form.
	Rows  []record.Field
	Types []record.Type
	Flows sheet[record.Flow]
}

func (s *site) showDomain(v *visit) (_ any, err error) {
	data, name := domainData{Types: record.Types()}, v.Query("name")
	if name == "" {
		err = s.catalog.Require(v.ctx, catalog.ManageRecords)
	} else if data.DomainInfo, err = s.hub.Domain(v.ctx, name); err == nil {
		var flows []record.Flow
		flows, err = s.hub.Flows(v.ctx, name)
		data.Flows = sheetOf(v, rowsSize, flows)
	}
	if data.Rows = data.Fields; v.r.PostForm.Has("field-0") {
		data.Rows = typedFields(v)
	}
	data.Rows = slices.Concat(data.Rows, make([]record.Field, spareFields))
	return data, err
}

// typedFields returns the rows of the form that have a name.
func typedFields(v *visit) (fields []record.Field) {
	for i := 0; v.r.PostForm.Has("field-" + strconv.Itoa(i)); i++ {
		cell := func(name string) string { return v.field(name + "-" + strconv.Itoa(i)) }
		if cell("field") != "" {
			fields = append(fields, record.Field{
				Name: cell("field"), Type: record.Type(cell("type")), Key: cell("key"), Required: cell("required") != "", Unique: cell("unique") != "",
			})
		}
	}
	return fields
}

// moreFields only shows the form again, which then has new blank rows.
func moreFields(v *visit) error {
	v.Result = true
	return nil
}

func (s *site) saveDomain(v *visit) error {
	domain, err := s.hub.PutDomain(v.ctx, cmp.Or(v.Query("name"), v.field("name")), typedFields(v), v.read()...)
	if v.say(err, "Saved %s.", domain) == nil {
		v.redirect(href("domain", "name", domain.Name))
	}
	if v.Query("name") == "" {
		return v.taken(err, "domain", v.field("name"))
	}
	return err
}

func (s *site) retrain(v *visit) error {
	return v.say(s.hub.Retrain(v.ctx, v.Query("name")), "The weights are fitted to the rows, which are matched again.")
}

func (s *site) removeDomain(v *visit) error {
	err := v.say(s.hub.RemoveDomain(v.ctx, v.Query("name")), "Removed %s.", v.Query("name"))
	if err == nil {
		v.redirect("domains")
	}
	return err
}

// setupData is all that a rule or an adaptor can name.
type setupData struct {
	Domains  []federation.DomainInfo
	Zones    []record.Zone
	Adaptors []record.Adaptor
	Rules    record.Rules
	Drivers  []federation.Description
	Ops      []record.Op
}

func (s *site) showSetup(v *visit) (any, error) {
	domains, domainsErr := s.hub.Domains(v.ctx)
	zones, zonesErr := s.hub.Zones(v.ctx)
	adaptors, adaptorsErr := s.hub.Adaptors(v.ctx)
	rules, err := s.hub.Rules(v.ctx, "")
	return setupData{domains, zones, adaptors, rules, s.hub.Drivers(), record.Ops()}, cmp.Or(domainsErr, zonesErr, adaptorsErr, err)
}

func (s *site) saveZone(v *visit) error {
	zone := record.Zone{Name: v.field("zone"), Stewards: as[catalog.Actor](split(v.field("stewards"), ","))}
	_, err := s.hub.PutZone(v.ctx, zone, v.read()...)
	return v.say(v.taken(err, "zone", zone.Name), "Saved %s.", zone.Name)
}

func (s *site) removeZone(v *visit) error {
	return v.say(s.hub.RemoveZone(v.ctx, v.field("zone")), "Removed %s.", v.field("zone"))
}

func (s *site) addRule(v *visit) error {
	_, err := s.hub.AddRule(v.ctx, record.Rule{
		Zone: v.field("of"), Effect: record.Effect(v.field("effect")), Direction: record.Direction(v.field("direction")),
		Adaptor: v.field("adaptor"), PeerZone: v.field("peer-zone"), PeerAdaptor: v.field("peer-adaptor"),
		Domain: v.field("domain"), Fields: split(v.field("fields"), ","), Ops: chosen[record.Op](v, "op"),
	})
	return v.say(err, "The rule is added.")
}

func (s *site) removeRule(v *visit) error {
	id, err := serialOf(v.field("id"))
	if err == nil {
		err = s.hub.RemoveRule(v.ctx, id)
	}
	return v.say(err, "The rule is removed.")
}

func (s *site) addAdaptor(v *visit) error {
	spec := federation.AdaptorSpec{
		Name: v.field("name"), URL: v.field("url"), Domain: v.field("domain"), Zone: v.field("zone"), Table: v.field("table"), IDColumn: v.field("id-column"),
	}
	if password := v.r.PostForm.Get("password"); password != "" {
		spec.Secrets = map[string]connector.Secret{"password": connector.Secret(password)}
	}
	if lines := v.lines("columns"); len(lines) > 0 {
		spec.Columns = map[string]string{}
		for _, line := range lines {
			field, column, _ := strings.Cut(line, "=")
			spec.Columns[strings.TrimSpace(field)] = strings.TrimSpace(column)
		}
	}
	if users := split(v.field("users"), ","); len(users) > 0 {
		spec.Users = as[catalog.Actor](users)
	}
	_, err := s.hub.AddAdaptor(v.ctx, spec)
	return v.say(err, "Added %s, in discovery: its rows are linked, and nothing is written.", spec.Name)
}

func (s *site) removeAdaptor(v *visit) error {
	return v.say(s.hub.RemoveAdaptor(v.ctx, v.field("adaptor")), "Removed %s, and its links.", v.field("adaptor"))
}

func (s *site) setAdaptor(v *visit) error {
	version, err := serialOf(v.field("version"))
	if err != nil {
		return err
	}
	spec := federation.AdaptorSpec{Name: v.field("adaptor"), ChangeVersion: int(version)}
	if verb := v.field("do"); verb == "pause" || verb == "resume" {
		spec.Paused = new(verb == "pause")
	} else {
		spec.Mode = record.Mode(verb)
	}
	_, err = s.hub.SetAdaptor(v.ctx, spec)
	return v.say(err, "Saved %s.", spec.Name)
}

func (s *site) scan(v *visit) error {
	scanned, err := s.hub.Scan(v.ctx, v.field("adaptor"), federation.ScanOptions{})
	return v.say(err, "Read %s, of which %s new or changed.", plural(scanned.Scanned, "row"), number(scanned.Sent))
}
