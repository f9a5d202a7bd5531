// Package joins finds how tables are joined: by foreign keys, by the conditions in the SQL of views, and
// by those that a query log showed. It reads a view's SQL when it is asked, so a sync pays nothing for it.
package joins
