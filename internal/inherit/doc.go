// Package inherit works out the descriptions, owners and tags that assets have although nobody wrote
// them there: from their source, from what defines their table, from what holds them, from patterns
// and along lineage.
//
// Nothing of it is stored. So a sync pays nothing for it, and it goes the moment that its cause does.
package inherit
