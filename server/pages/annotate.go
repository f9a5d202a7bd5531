package pages

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/model"
)

// partMark comes between the name of a field and the id of the column, or other part, that it is for.
const partMark = "@"

// annotate saves the asset and its parts together. It sends only what the person changed, so that
// two people can edit one asset.
func (s *site) annotate(v *visit, key catalog.Key) error {
	asset, err := s.catalog.Get(v.ctx, key)
	if err != nil {
		return err
	}
	own, descriptionErr := editOf(v, asset, "")
	propertiesErr := s.editProperties(v, asset, &own)
	edits, err := s.editsOfParts(v)
	if err := errors.Join(descriptionErr, propertiesErr, err); err != nil {
		return err
	}
	edits = append(edits, own)
	added := addedLabels(edits)
	doubts, err := s.catalog.NearMisses(v.ctx, added)
	if err == nil {
		err = s.catalog.AnnotateAll(v.ctx, edits...)
	}
	if err != nil {
		return err
	}
	return v.sayAt(v.Here("edit", ""), nil, "Saved.%s", s.describeDoubts(v, added, doubts))
}

// editOf reads the fields whose names end in suffix.
func editOf(v *visit, asset catalog.Asset, suffix string) (catalog.AssetEdit, error) {
	labels := func(name string) catalog.ListEdit {
		return catalog.ListEdit{
			Add: model.SplitLabels(v.field("add-" + name + suffix)), Remove: v.r.PostForm["remove-"+name+suffix],
		}
	}
	edit := catalog.AssetEdit{Key: asset.Key}
	edit.Tags, edit.Owners, edit.Terms = labels("tags"), labels("owners"), labels("terms")
	edit.StoppedTags = catalog.ListEdit{Add: v.r.PostForm["stop-tags"+suffix], Remove: v.r.PostForm["resume-tags"+suffix]}
	text, changed, err := v.edited("description"+suffix, asset.Description, "the description of "+asset.Name)
	if changed {
		edit.Description, edit.Read = &text, []catalog.Version{asset.Version()}
	}
	return edit, err
}

func (s *site) editProperties(v *visit, asset catalog.Asset, edit *catalog.AssetEdit) error {
	properties, err := s.catalog.Properties(v.ctx)
	if err != nil {
		return err
	}
	var problems []error
	edit.Properties = catalog.Properties{}
	for _, p := range properties {
		field := "property:" + p.Name
		text, changed, stale := v.edited(field, asset.Properties[p.Name].String(), "the property "+p.Name)
		if changed {
			edit.Properties[p.Name], err = p.Parse(text)
			edit.Read, problems = []catalog.Version{asset.Version()}, append(problems, cmp.Or(stale, beside(field, err)))
		}
	}
	return errors.Join(problems...)
}

// editsOfParts goes by id, so that a text follows its column through a rename.
func (s *site) editsOfParts(v *visit) (edits []catalog.AssetEdit, _ error) {
	touched := map[string]bool{}
	for name := range v.r.PostForm {
		_, id, ofPart := strings.Cut(name, partMark)
		if ofPart && !isVersion(name) && unixLines(v.field(name)) != unixLines(v.field("was:"+name)) {
			touched[id] = true
		}
	}
	for _, text := range slices.Sorted(maps.Keys(touched)) {
		var id catalog.ID
		if err := id.UnmarshalText([]byte(text)); err != nil {
			return nil, catalog.Errorf(catalog.ErrInvalid, "%w", err)
		}
		asset, err := s.catalog.GetByID(v.ctx, id)
		if err != nil {
			return nil, err
		}
		edit, err := editOf(v, asset, partMark+text)
		if asset.Status == catalog.Deleted {
			err = beside("description"+partMark+text, catalog.Errorf(catalog.ErrConflict,
				"nothing was saved, since %s has been deleted: take back what you typed for it, or restore it", asset.Name))
		}
		if err != nil {
			return nil, err
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

// addedLabels returns as many as a filter can hold.
func addedLabels(edits []catalog.AssetEdit) (added catalog.Filter) {
	add := func(field string, labels []string) {
		for _, label := range labels {
			c := catalog.Condition{Field: field, Value: label}
			if len(added) < model.MaxConditions && !slices.Contains(added, c) {
				added = append(added, c)
			}
		}
	}
	for i := range edits {
		add("tag", edits[i].Tags.Add)
		add("owner", edits[i].Owners.Add)
		add("term", edits[i].Terms.Add)
	}
	return added
}

// describeDoubts names the new labels that may be mistyped. One that is still a near miss after
// the save was a synonym, and the label that it means was written instead.
func (s *site) describeDoubts(v *visit, added catalog.Filter, doubts []catalog.NearMiss) string {
	if len(doubts) == 0 {
		return ""
	}
	var text strings.Builder
	synonyms, err := s.catalog.NearMisses(v.ctx, added)
	for _, doubt := range doubts {
		if err == nil && !slices.Contains(synonyms, doubt) {
			text.WriteString(" The " + doubt.Field + " " + doubt.Typed + " is new: did you mean " + doubt.Meant + "?")
		}
	}
	return text.String()
}
