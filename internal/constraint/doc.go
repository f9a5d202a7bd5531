// Package constraint writes and reads the attributes that list a table's keys, checks and indexes and a
// column's enum values, and tells whether two spellings of a constraint mean the same.
//
// Connectors write these lists, the planner compares them, and the replay of DDL starts from them.
package constraint
