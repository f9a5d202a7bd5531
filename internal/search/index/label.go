package index

import (
	"github.com/stocktake/stocktake/catalog/model"
)

// Labels are the terms by which the engine, rather than a person, finds records.
// They start with #, which no word of a search does.

// IsLabel tells a label from the other terms of a record.
func IsLabel(term string) bool { return term != "" && term[0] == '#' }

// StatusLabel marks the records in which some asset is listed under a status other than [Present].
func StatusLabel(s model.Status) string { return "#status:" + string(s) }

// NativeLabel marks the record with a native id that roams.
func NativeLabel(issuer, nativeID string) string { return "#id:" + issuer + "/" + nativeID }

// FormerLabel marks the records that once had this name.
func FormerLabel(name string) string { return "#was:" + model.Fold(name) }

// KindLabel marks the records that hold an asset of this kind. Tables and columns, which a listing
// meets at every step, have none.
func KindLabel(kind model.Kind) string {
	if kind == "" || kind == model.KindTable || kind == model.KindColumn {
		return ""
	}
	return "#kind:" + string(kind)
}

// LabelCalling marks every mention that goes through a connection.
const LabelCalling = "calling"

// NameLabel marks the mentions of any table with this name.
func NameLabel(name string) string { return "name:" + model.Fold(name) }

// AliasLabel marks the mentions that go through the connection with this alias.
func AliasLabel(alias string) string { return "alias:" + model.Fold(alias) }

// LabelWaiting marks the mentions that have no relation yet.
const LabelWaiting = "waiting"

// LabelDefining marks the mentions whose owner is the definition of the table at the other end.
const LabelDefining = "defining"
