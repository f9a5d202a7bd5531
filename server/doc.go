// Package server serves a catalogue over HTTP, as a handler to mount in any service.
//
// # Mounting
//
// Make a [Server] over a harvester with [New], mount it, and call [Server.Run] for the work that
// goes on between requests: queued syncs, schedules and webhooks. Below [Options.Prefix] it serves
//
//	/api/v1/...     the REST API, and the OpenLineage intake
//	/openapi.json   its description
//	/mcp            read-only tools for assistants
//	/metrics        for Prometheus
//	/healthz
//
// and hands all else to [Options.Pages].
//
// # Who may do what
//
// Only /healthz and /openapi.json answer a stranger. An [Authenticator] says who makes each other
// request: [Bearer] by default, with the tokens of a [Provider] if there is one, or the host's own
// sign-in. The server checks no permission itself. It calls the library in the actor's name, and the
// catalogue's [catalog.Authorizer] decides, as it does for the command line. [New] refuses a
// catalogue that would let everybody do everything.
//
// Those who manage sources need not own the machine, so [New] also refuses a harvester whose
// connectors could read any file: set [harvest.Options.Folders].
package server
