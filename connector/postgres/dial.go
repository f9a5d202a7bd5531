package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/dialing"
)

// noFile is a path that cannot exist. The driver looks in the home directory for
// any file that it is not given.
const noFile = os.DevNull + "/none"

// candidates returns a driver config for each host, in the order to try them. The
// driver's own parser is not used, because it always reads the environment.
func (c Connector) candidates(settings map[string]string) ([]pq.Config, error) {
	base, err := c.driverConfig(settings)
	if err != nil {
		return nil, err
	}
	hosts, addrs := strings.Split(settings["host"], ","), strings.Split(settings["hostaddr"], ",")
	ports := strings.Split(settings["port"], ",")
	if settings["host"] == "" {
		hosts = make([]string, len(addrs))
	} else if settings["hostaddr"] == "" {
		addrs = make([]string, len(hosts))
	}
	if len(ports) == 1 {
		ports = slices.Repeat(ports, len(hosts))
	}
	if len(addrs) != len(hosts) || len(ports) != len(hosts) {
		return nil, errors.New("the lists of hosts, host addresses and ports differ in length")
	}
	configs := slices.Repeat([]pq.Config{base}, len(hosts))
	for i := range configs {
		if err := c.aim(&configs[i], hosts[i], addrs[i], ports[i]); err != nil {
			return nil, err
		}
	}
	if base.TargetSessionAttrs == pq.TargetSessionAttrsPreferStandby {
		configs = slices.Repeat(configs, 2)
		for i := range hosts {
			configs[i].TargetSessionAttrs = pq.TargetSessionAttrsStandby
			configs[i+len(hosts)].TargetSessionAttrs = pq.TargetSessionAttrsAny
		}
	}
	return configs, nil
}

func (c Connector) driverConfig(settings map[string]string) (pq.Config, error) {
	seconds, _ := strconv.Atoi(cmp.Or(settings["connect_timeout"], "10")) // it has been checked
	config := pq.Config{
		User:                  settings["user"],
		Password:              settings["password"],
		Passfile:              settings["passfile"],
		Options:               settings["options"],
		ApplicationName:       cmp.Or(settings["application_name"], "stocktake"),
		SSLMode:               pq.SSLMode(settings["sslmode"]),
		SSLNegotiation:        pq.SSLNegotiation(settings["sslnegotiation"]),
		SSLRootCert:           settings["sslrootcert"],
		SSLCert:               settings["sslcert"],
		SSLKey:                settings["sslkey"],
		SSLSNI:                settings["sslsni"] != "0",
		SSLMinProtocolVersion: pq.SSLProtocolVersion(settings["ssl_min_protocol_version"]),
		SSLMaxProtocolVersion: pq.SSLProtocolVersion(settings["ssl_max_protocol_version"]),
		TargetSessionAttrs:    pq.TargetSessionAttrs(settings["target_session_attrs"]),
		ConnectTimeout:        time.Duration(seconds) * time.Second,
		ClientEncoding:        "UTF8",
	}
	if config.SSLRootCert == "system" {
		config.SSLMode = cmp.Or(config.SSLMode, pq.SSLModeVerifyFull)
	}
	config.SSLMode = cmp.Or(config.SSLMode, pq.SSLModePrefer)
	if !c.UseEnvironment {
		config.Passfile, config.SSLCert = noFile, noFile
		if strings.HasPrefix(string(config.SSLMode), "verify-") {
			config.SSLRootCert = "system"
		}
		config.SSLRootCert = cmp.Or(config.SSLRootCert, noFile)
	}
	if config.SSLRootCert == "system" && config.SSLMode != pq.SSLModeVerifyFull {
		return config, errors.New(
			"anyone can get a certificate from the system's authorities, so they need sslmode=verify-full")
	}
	return config, nil
}

func (c Connector) aim(config *pq.Config, host, addr, port string) error {
	number, err := strconv.ParseUint(cmp.Or(port, "5432"), 10, 16)
	if err != nil || number == 0 {
		return errors.New("port must be from 1 to 65535")
	}
	if addr != "" {
		if config.Hostaddr, err = netip.ParseAddr(addr); err != nil {
			return errors.New("hostaddr must be an IP address")
		}
	}
	config.Host, config.Port = cmp.Or(host, addr), uint16(number)
	if !c.UseEnvironment && (config.Host == "" || isSocket(*config)) {
		return errors.New(
			"the source must name a host: this program does not allow local sockets (see Connector.UseEnvironment)")
	}
	if config.Host == "" {
		config.Host = defaultHost(config.Port)
	}
	if isSocket(*config) {
		config.SSLMode = pq.SSLModeDisable
	}
	return nil
}

func isSocket(config pq.Config) bool {
	return !config.Hostaddr.IsValid() && (filepath.IsAbs(config.Host) || strings.HasPrefix(config.Host, "@"))
}

// defaultHost looks where builds of psql do.
func defaultHost(port uint16) string {
	for _, dir := range []string{"/var/run/postgresql", "/tmp"} {
		if _, err := os.Stat(fmt.Sprintf("%s/.s.PGSQL.%d", dir, port)); err == nil {
			return dir
		}
	}
	return "localhost"
}

func address(config pq.Config) string {
	return net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
}

// connect signs in to one database on one host.
func connect(ctx context.Context, via connector.DialFunc, config pq.Config, database string) (*conn, error) {
	config.Database = database
	c, err := dial(ctx, via, config)
	// Like psql, and unlike the driver, try again in the clear if pg_hba.conf refuses TLS.
	if config.SSLMode == pq.SSLModePrefer && c.dials == 1 && sqlState(err) == stateNotAuthorized {
		config.SSLMode = pq.SSLModeDisable
		plain, plainErr := dial(ctx, via, config)
		if sqlState(plainErr) != stateNotAuthorized && !errors.Is(plainErr, dialing.ErrPublicInClear) {
			c, err = plain, plainErr
		}
	}
	switch {
	case err == nil:
		return c, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	return nil, explainConnect(config, err)
}

func dial(ctx context.Context, via connector.DialFunc, config pq.Config) (*conn, error) {
	c := &conn{}
	driver, err := pq.NewConnectorConfig(config)
	if err != nil {
		return c, err
	}
	driver.Dialer(dialing.PQ(watcher{conn: c, ctx: ctx, via: via}.dial))
	opened, err := driver.Connect(ctx)
	if c.unwatch != nil {
		c.unwatch()
	}
	if err == nil {
		c.driver = opened.(driverConn)
	}
	return c, err
}

// dialer returns the way to connect. Unless the settings choose a mode, it takes only TLS to a public address.
func (c Connector) dialer(settings map[string]string) connector.DialFunc {
	dial := dialing.WithDeadlines(c.Dial)
	if settings["sslmode"] != "" {
		return dial
	}
	return dialing.PostgresTLSIfPublic(dial)
}

// A watcher gives a conn its socket, and closes that if ctx ends while signing in.
type watcher struct {
	via  connector.DialFunc
	conn *conn
	ctx  context.Context
}

func (d watcher) dial(ctx context.Context, network, address string) (net.Conn, error) {
	c := d.conn
	c.dials++
	if c.socket != nil {
		c.unwatch()
		c.socket.Close() // the driver abandons it when it falls back from TLS
	}
	socket, err := d.via(ctx, network, address)
	if err == nil {
		c.socket, c.unwatch = socket, context.AfterFunc(d.ctx, func() { socket.Close() })
	}
	return socket, err
}

func explainConnect(config pq.Config, err error) error {
	at := address(config)
	if refusal := pq.As(err); refusal != nil {
		hint := ""
		switch sqlState(err) {
		case stateBadPassword:
			hint = "; check the user and the password"
		case stateNoPrivilege:
			hint = "; grant CONNECT on it, or exclude it"
		}
		return fmt.Errorf("%s refused the connection: %w%s", at, serverError{refusal}, hint)
	}
	netErr, isNet := errors.AsType[*net.OpError](err)
	switch {
	case isNet && netErr.Timeout():
		return fmt.Errorf("%s did not answer within %s; check the host and port, or raise connect_timeout",
			at, config.ConnectTimeout)
	case isNet && netErr.Op == "dial":
		return fmt.Errorf("cannot reach %s: %w; check the host and port, and that the server is running", at, netErr.Err)
	case errors.Is(err, pq.ErrSSLNotSupported):
		return fmt.Errorf("%s does not offer TLS, which sslmode=%s demands", at, config.SSLMode)
	}
	return fmt.Errorf("cannot sign in to PostgreSQL at %s: %w", at, err)
}
