// Package dialing puts a host's dial function under the database drivers and HTTP clients that
// connectors and webhooks use.
package dialing
