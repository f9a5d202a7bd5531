package federation_test

import (
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
)

var errLost = errors.New("the connection was lost")

// A memoryDriver has one row for each id column. While losing, it writes and then reports a failure.
type memoryDriver struct {
	mu     *sync.Mutex
	rows   map[string]record.Values
	losing *bool
	table  string
}

func (memoryDriver) Describe() federation.Description {
	return federation.Description{Description: connector.Description{Name: "memory", Schemes: []string{"memory"}}}
}

func (memoryDriver) Parse(url string) (connector.Config, error) {
	return connector.Config{URL: url}, nil
}

func (m memoryDriver) Open(_ context.Context, table federation.Table) (federation.Session, error) {
	m.table = table.IDColumn
	return m, nil
}

func (m memoryDriver) Scan(ctx context.Context, _ string, _ int) (federation.Page, error) {
	row, err := m.Read(ctx, "1")
	return federation.Page{Rows: []federation.Row{{ID: "1", Values: row}}}, err
}

func (m memoryDriver) Read(context.Context, string) (record.Values, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.rows[m.table]), nil
}

func (m memoryDriver) Write(_ context.Context, write record.Write) (record.Receipt, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if maps.Copy(m.rows[m.table], write.Values); *m.losing {
		return record.Receipt{}, errLost
	}
	return record.Receipt{}, nil
}

func (memoryDriver) Close() error { return nil }
