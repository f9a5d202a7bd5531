package pages

import (
	"errors"
	"slices"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/stream"
	"github.com/stocktake/stocktake/lineage"
)

const decisionsSize = 50

func (s *site) addDecisions() {
	s.pages["automapping"] = page{section: "automapping", show: s.showAutomapping, long: true, actions: actions{"map": s.setAlias, "unmap": s.removeAlias}}
	s.pages["inbox"] = page{section: "inbox", show: s.showInbox, long: true, actions: actions{
		"accept": s.accept, "reject": s.reject, "undo": s.undo, "approve": s.approve, "decline": s.decline,
		"merge": s.merge, "apart": s.keepApart,
	}}
}

func (s *site) showAutomapping(v *visit) (any, error) {
	unmapped, unmappedErr := s.graph.Unmapped(v.ctx)
	defined, definedErr := s.graph.Aliases(v.ctx)
	systems, err := stream.Collect(s.catalog.List(v.ctx, nil, catalog.ListOptions{Status: catalog.Present, Limit: branchSize}))
	return struct {
		Unmapped sheet[lineage.Unmapped]
		Defined  []lineage.Alias
		Systems  []catalog.Asset
	}{sheetOf(v, decisionsSize, unmapped), defined, systems}, errors.Join(unmappedErr, definedErr, err)
}

func (s *site) setAlias(v *visit) error {
	system, database, err := lineage.ParseTarget(v.field("target"))
	if err != nil {
		return err
	}
	alias := lineage.Alias{Alias: v.field("alias"), Caller: v.field("caller"), System: system, Database: database}
	alias, err = s.graph.SetAlias(v.ctx, alias)
	return v.say(err, "%s now means %s: %s.", alias.Alias, alias.Target(), alias.Names)
}

func (s *site) removeAlias(v *visit) error {
	return v.say(s.graph.RemoveAlias(v.ctx, v.field("alias"), v.field("caller")), "The alias is removed, and its links are redrawn.")
}

// waiting is what the actor can see of all that waits for a person.
type waiting struct {
	Items    []harvest.InboxItem
	Requests []catalog.Request
	// Reviews are the first of AllReviews.
	Reviews    []review
	AllReviews int
}

func (s *site) inbox(v *visit, mostReviews int) (waiting, error) {
	items, itemsErr := s.harvester.Inbox(v.ctx, "")
	requests, err := s.catalog.Requests(v.ctx)
	reviews, total, reviewsErr := s.reviews(v, mostReviews)
	return waiting{items, requests, reviews, total}, errors.Join(allowed(itemsErr), allowed(err), reviewsErr)
}

type inboxData struct {
	Renames sheet[harvest.InboxItem]
	Held    []harvest.InboxItem
	waiting
}

func (s *site) showInbox(v *visit) (any, error) {
	all, err := s.inbox(v, reviewsSize)
	only := func(kind harvest.ItemKind) []harvest.InboxItem {
		return slices.DeleteFunc(slices.Clone(all.Items), func(item harvest.InboxItem) bool { return item.Kind != kind })
	}
	return inboxData{Renames: sheetOf(v, decisionsSize, only(harvest.ItemRename)), Held: only(harvest.ItemLinks), waiting: all}, err
}

func (s *site) accept(v *visit) error {
	id, relation := v.field("id"), catalog.Relation(v.field("relation"))
	err := s.harvester.Accept(v.ctx, id, relation)
	if err == nil && relation == "" {
		v.redirect(href("inbox", "accepted", id)) // which offers to undo it
		return nil
	}
	return v.say(err, "The links are drawn as %s.", relation)
}

func (s *site) undo(v *visit) error {
	err := v.say(s.harvester.Undo(v.ctx, v.field("id")), "The rename is taken back.")
	if err == nil {
		v.redirect("inbox")
	}
	return err
}

func (s *site) reject(v *visit) error {
	return v.say(s.harvester.Reject(v.ctx, v.field("id")), "Rejected.")
}

func (s *site) approve(v *visit) error {
	id, err := serialOf(v.field("id"))
	if err != nil {
		return err
	}
	done, err := s.catalog.ApproveDeletion(v.ctx, id)
	return v.say(err, "%s", describeDeletion(done))
}

func (s *site) decline(v *visit) error {
	id, err := serialOf(v.field("id"))
	if err == nil {
		err = s.catalog.RejectDeletion(v.ctx, id)
	}
	return v.say(err, "The request is closed, and its assets stay.")
}
