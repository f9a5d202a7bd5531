package pages_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/server"
)

func TestTheLastAdministratorIsToldWhyTheyCannotLeave(t *testing.T) {
	s := newSite(t, setup{})
	_, err := s.control.AddUser(t.Context(), "tokenless", access.Grant{Role: access.Sysadmin})
	assert.NoError(t, err)
	b := s.browse()
	b.open("users")
	b.click(`button[value="disable"]`)
	b.see("[role=alert]", "nobody who can sign in")
	b.open("tokens")
	b.click("td summary")
	b.click(`button[value="revoke"]`)
	b.see("[role=alert]", "nobody who can sign in")
	b.open("users")
	b.see("h1", "Users")
}

func TestUnderTheHostsSignInNobodyNeedsAToken(t *testing.T) {
	host := func(*http.Request) (catalog.Actor, error) { return "admin", nil }
	for name, revoke := range map[string]func(c *client, id string) answer{
		"pages": func(c *client, id string) answer { return c.post("tokens", "do", "revoke", "id", id) },
		"API":   func(c *client, id string) answer { return c.send(http.MethodDelete, "api/v1/tokens/"+id, "") },
	} {
		own := newSite(t, setup{})
		assert.Equal(t, http.StatusConflict, revoke(own.signIn(own.token), strings.Split(own.token, "_")[1]).status, name)
		hosted := newSite(t, setup{options: server.Options{Authenticate: host}})
		assert.Less(t, revoke(hosted.stranger(), strings.Split(hosted.token, "_")[1]).status, 300, name)
	}
}
