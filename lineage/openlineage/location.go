package openlineage

import (
	"regexp"
	"strings"

	"github.com/stocktake/stocktake/catalog"
)

// snowflakeAzure is how Snowflake writes a container, which everything else puts before the account.
var snowflakeAzure = regexp.MustCompile(`(?i)^azure://([^/]+)/([^/]+)`)

// FileName returns the name by which events refer to a file or a folder in a store, such as s3://bucket/orders/,
// so that what SQL loads and what a job writes are one dataset. It is zero for a path that names no store.
func FileName(uri string) catalog.Name {
	scheme, rest, _ := strings.Cut(snowflakeAzure.ReplaceAllString(uri, "wasbs://$2@$1"), "://")
	host, path, _ := strings.Cut(rest, "/")
	path, _, _ = strings.Cut(path, "?")
	if pattern := strings.IndexAny(path, "*{["); pattern >= 0 {
		path = path[:strings.LastIndexByte(path[:pattern], '/')+1]
	}
	namespace, err := datasetNamespace(strings.ToLower(scheme) + "://" + host)
	if err != nil || host == "" || !inFolders(strings.ToLower(scheme)) {
		return catalog.Name{}
	}
	name := siteOf(namespace).dataset("/"+path, false)
	return catalog.Name{Connection: name.connection(), Path: name.path()}
}
