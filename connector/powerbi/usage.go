package powerbi

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/cloud"
	"github.com/stocktake/stocktake/connector/internal/tenant"
)

// usage counts the views of each report, and of each model through its reports. Events
// name people and their addresses, so nothing but the counts is kept.
type usage struct {
	views   map[string]int
	viewers map[string]map[uint64]bool
	err     error
}

type event struct{ UserID, UserKey, ReportID, ArtifactID, DatasetID string }

// readUsage counts whole days, so that two syncs on one day agree.
func (s *session) readUsage(ctx context.Context) *usage {
	u := &usage{views: map[string]int{}, viewers: map[string]map[uint64]bool{}}
	for ago := 1; ago <= s.usageDays; ago++ {
		for e, err := range cloud.Pages(ctx, s.events(time.Now().UTC().AddDate(0, 0, -ago).Format(time.DateOnly))) {
			if err != nil {
				return &usage{err: err}
			}
			for _, id := range []string{cmp.Or(e.ReportID, e.ArtifactID), e.DatasetID} {
				id = strings.ToLower(id)
				if u.views[id]++; u.viewers[id] == nil {
					u.viewers[id] = map[uint64]bool{}
				}
				u.viewers[id][xxh3.HashString(strings.ToLower(cmp.Or(e.UserID, e.UserKey)))] = true
			}
		}
	}
	return u
}

func (s *session) events(day string) cloud.Fetch[event] {
	return func(ctx context.Context, token string) ([]event, string, error) {
		query := url.Values{"continuationToken": {token}}
		if token == "" {
			query = url.Values{
				"startDateTime": {"'" + day + "T00:00:00.000Z'"}, "endDateTime": {"'" + day + "T23:59:59.999Z'"},
				"$filter": {"Activity eq 'ViewReport'"},
			}
		}
		var page struct {
			tenant.Continuation
			ActivityEventEntities []event
			LastResultSet         bool
		}
		if _, err := s.api.Do(ctx, cloud.Request{Path: "/admin/activityevents", Query: query, Limit: s.quotas.activity}, &page); err != nil {
			return nil, "", err
		}
		next := page.Next()
		switch {
		case page.LastResultSet || next == "" && page.ActivityEventEntities != nil:
			return page.ActivityEventEntities, "", nil
		case next == "":
			return nil, "", errors.New("the answer holds no events")
		}
		return page.ActivityEventEntities, "'" + strings.Trim(next, "'") + "'", nil
	}
}

// unrecorded reports whether the log was read and is empty, as one that is not kept is.
func (u *usage) unrecorded() bool { return u != nil && u.err == nil && len(u.views) == 0 }

func (u *usage) attributes(id string) catalog.Attributes {
	if u == nil || u.err != nil {
		return nil
	}
	if u.unrecorded() {
		return catalog.Attributes{{Name: catalog.AttrViewCount}, {Name: catalog.AttrUserCount}}
	}
	return catalog.Attributes{
		{Name: catalog.AttrViewCount, Value: strconv.Itoa(u.views[id])},
		{Name: catalog.AttrUserCount, Value: strconv.Itoa(len(u.viewers[id]))},
	}
}
