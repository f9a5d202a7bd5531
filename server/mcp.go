package server

import (
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/stocktake/stocktake/server/internal/rest"
	"github.com/stocktake/stocktake/server/mcpserver"
)

func (s *Server) addMCP() {
	tools := mcpserver.New(s.harvester, mcpserver.Options{Version: s.options.Version, Timeout: s.options.Timeout})
	handler := mcp.NewStreamableHTTPHandler(
		func(r *http.Request) *mcp.Server { return tools.For(s.catalog.Principal(r.Context())) },
		&mcp.StreamableHTTPOptions{
			Stateless: true, JSONResponse: true, PropagateRequestCancellation: true, MaxRequestBodyBytes: rest.SmallBody,
			// That guards servers with no sign-in, and would refuse a proxy on the same machine.
			DisableLocalhostProtection: true,
		})
	turns := rest.NewTurns(8, 6, "calls of tools", s.options.Timeout)
	s.mux.Handle("POST /mcp", rest.Within(s.options.Timeout, s.signedIn(rest.UpTo(rest.SmallBody, turns.Serve(handler)))))
}
