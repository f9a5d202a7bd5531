// Package search finds assets by words. It plans from the postings of package index which records may hold
// a hit and how good at best, and reads them in that order until no unread one can do better.
package search
