// Package mcpserver offers a catalogue to assistants, over the Model Context Protocol.
//
// Its tools are all read-only: search, asset, joins, lineage, impact, check and why. Each answer is
// bounded, and says so when it was cut. [Tools.For] returns a server that answers with the rights
// of one principal, to run over any transport. Package server has it at /mcp.
package mcpserver
