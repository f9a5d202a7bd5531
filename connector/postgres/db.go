package postgres

import (
	"context"
	"database/sql"
	"errors"

	"github.com/lib/pq"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/dialing"
)

// OpenDB returns a handle on the database that a config names, reached as Open would reach it.
// It is for code that reads rows, which a session never does.
func (c Connector) OpenDB(ctx context.Context, config connector.Config) (*sql.DB, error) {
	settings, err := c.resolve(config)
	if err != nil {
		return nil, err
	}
	hosts, err := c.candidates(settings)
	for _, host := range hosts {
		host.Database = settings["dbname"]
		driver, failure := pq.NewConnectorConfig(host)
		if failure == nil {
			driver.Dialer(dialing.PQ(c.dialer(settings)))
			db := sql.OpenDB(driver)
			failure = db.PingContext(ctx)
			if failure == nil {
				return db, nil
			}
			db.Close()
		}
		err = errors.Join(err, explainConnect(host, failure))
	}
	return nil, err
}
