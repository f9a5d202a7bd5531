package model

// ExportCounts counts what an export or an import held.
type ExportCounts struct {
	Assets  int `json:"assets"`
	Links   int `json:"links"`
	Changes int `json:"changes"`
	Entries int `json:"entries"`
}
