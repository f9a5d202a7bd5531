// Package microsoft is a fake of one Microsoft tenant on loopback: Entra ID, the Power BI
// API, the Fabric API, OneLake's table API and, on SQLite, the SQL endpoints.
//
// It is written from the vendor's specifications and recordings, and has not been compared
// with a live tenant. It signs and checks tokens, refuses unknown calls, parameters and
// fields, pages every list, and keeps the quotas of the admin calls.
//
//	server := microsoft.Start(microsoft.Sample())
//	defer server.Close()
//	url := server.PowerBIURL("") // or server.FabricURL("mode=admin")
//	server.Edit(func(t *microsoft.Tenant) { t.Item("Sales", "Report").Name = "Revenue" })
package microsoft
