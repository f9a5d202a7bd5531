// Package record holds the values of federation, and the rules that need no store. Package
// federation stores them and acts on them.
//
// A [Domain] is a kind of entity, such as a customer. An [Adaptor] connects one system's rows of
// that kind, and belongs to a [Zone]. An [Entity] is one real customer, and has a [RowLink] to
// each row that describes it.
//
// # Rules
//
// A change moves from one adaptor to another only if an outbound [Rule] of the first one's zone
// and an inbound rule of the second one's both allow it, and no rule denies it. [Rules.Judge]
// decides, field by field.
package record
