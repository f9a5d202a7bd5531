package mysql

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/fault"
	"github.com/stocktake/stocktake/connector/internal/querylog"
)

var errForm = errors.New("write it like mysql://user:password@host:3306/database, " +
	"with %40 for @, %2F for /, %3F for ?, %23 for # and %25 for % in a name or password")

// Parse reads mysql://user:password@host:port/database?setting=value, or the same
// with mariadb://. Only the described settings are taken, so that a URL cannot turn
// on a driver option such as allowAllFiles.
func (c Connector) Parse(text string) (connector.Config, error) {
	u, err := url.Parse(text)
	if err != nil || u.Opaque != "" || strings.Contains(text, "#") || !slices.Contains(c.Describe().Schemes, u.Scheme) {
		return connector.Config{}, errForm
	}
	query, err := url.ParseQuery(u.RawQuery)
	// A later @ may end a password, part of which would then be taken for the host.
	if err != nil || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return connector.Config{}, errForm
	}
	password, _ := u.User.Password()
	settings := map[string]string{
		settingHost: u.Hostname(), settingPort: u.Port(), settingUser: u.User.Username(), settingPassword: password,
		settingDatabase: strings.Trim(u.Path, "/"),
	}
	shown := url.Values{}
	for _, given := range slices.Sorted(maps.Keys(query)) {
		name, err := c.settingName(given)
		if err != nil {
			return connector.Config{}, err
		}
		if name != "" {
			settings[name] = query.Get(given)
		}
	}
	config := connector.Config{Settings: settings}
	if password := settings[settingPassword]; password != "" {
		config.Secrets = map[string]connector.Secret{settingPassword: connector.Secret(password)}
	}
	maps.DeleteFunc(settings, func(name, value string) bool { return name == settingPassword || value == "" })
	if err := querylog.Check(settings); err != nil {
		return connector.Config{}, err
	}
	for name, value := range settings {
		switch name {
		case settingHost, settingPort, settingUser, settingDatabase:
			continue
		case settingSocket, settingSSLCA, settingSSLCert, settingSSLKey:
			if settings[name], err = filepath.Abs(value); err != nil {
				return connector.Config{}, err
			}
		}
		shown.Set(name, settings[name])
	}
	if _, err := readSettings(settings); err != nil {
		return connector.Config{}, err
	}
	address := net.JoinHostPort(cmp.Or(settings[settingHost], "localhost"), cmp.Or(settings[settingPort], "3306"))
	u = &url.URL{Scheme: u.Scheme, Host: address, Path: "/" + settings[settingDatabase], RawQuery: shown.Encode()}
	if user := settings[settingUser]; user != "" {
		u.User = url.User(user)
	}
	config.URL = u.String()
	return config, nil
}

// settingName returns the setting that a parameter means, or "" if it can be ignored.
func (c Connector) settingName(parameter string) (string, error) {
	fold := strings.NewReplacer("-", "", "_", "").Replace
	folded := fold(strings.ToLower(parameter))
	switch folded {
	case "tls":
		return settingSSLMode, nil
	case "timeout":
		return settingTimeout, nil
	case "charset", "parsetime", "loc": // how an application wants its rows
		return "", nil
	}
	var names []string
	for _, setting := range c.Describe().Settings {
		names = append(names, setting.Name)
		if fold(setting.Name) == folded {
			return setting.Name, nil
		}
	}
	// It is not named, since it may be the rest of a password that holds an &.
	return "", fmt.Errorf("it has an unknown setting after the ? (there are: %s)", strings.Join(names, ", "))
}

// Check says what is wrong with the settings, without connecting.
func (Connector) Check(config connector.Config) error {
	_, err := readSettings(config.Settings)
	return fault.Join(err, querylog.Check(maps.Clone(config.Settings)))
}

// A target is the settings that need checking.
type target struct {
	port    int
	timeout time.Duration
	tls     tlsMode
}

func readSettings(settings map[string]string) (t target, err error) {
	var faults []error
	if t.port, err = strconv.Atoi(cmp.Or(settings[settingPort], "3306")); err != nil || t.port < 1 || t.port > 65535 {
		faults = append(faults, fault.Of(settingPort, "must be a number from 1 to 65535"))
	}
	timeout := cmp.Or(settings[settingTimeout], "10")
	if _, err := strconv.Atoi(timeout); err == nil {
		timeout += "s"
	}
	if t.timeout, err = time.ParseDuration(timeout); err != nil || t.timeout <= 0 {
		faults = append(faults, fault.Of(settingTimeout, "must be a number of seconds above 0"))
	}
	t.tls, err = readTLSMode(settings)
	return t, fault.Join(append(faults, err)...)
}
