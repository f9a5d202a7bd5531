package fabric_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/youmark/pkcs8"
	"golang.org/x/oauth2"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/testkit/fake/microsoft"
	"github.com/stocktake/stocktake/scope"
)

func newCertificate(t *testing.T, passphrase string) (*x509.Certificate, string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	certificate, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	encrypted, err := pkcs8.MarshalPrivateKey(key, []byte(passphrase), nil)
	require.NoError(t, err)
	text := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})) +
		string(pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: encrypted}))
	return certificate, url.PathEscape(text)
}

// Fabric needs tokens for two services, so it tries each way in the hardest.
func TestWaysIn(t *testing.T) {
	f := start(t, microsoft.Sample())
	certificate, text := newCertificate(t, "open-sesame")
	f.Trust(certificate)
	var codes []string
	f.connector.Prompt = func(_, code string) { codes = append(codes, code) }
	f.connector.Tokens = func(_ context.Context, scope string) (*oauth2.Token, error) {
		return &oauth2.Token{AccessToken: f.Token(strings.TrimSuffix(scope, "/.default"))}, nil
	}
	withClient := func(settings string) string {
		return strings.Replace(f.FabricURL(settings), ":"+microsoft.ClientSecret, "", 1)
	}
	without := func(settings string) string {
		return strings.Replace(withClient(settings), microsoft.ClientID+"@", "", 1)
	}
	token := "token=" + f.Token(microsoft.APIResource)

	want := f.capture(f.FabricURL(""))
	for way, url := range map[string]string{
		"domain":      strings.Replace(f.FabricURL(""), microsoft.TenantID, "Example.onmicrosoft.com", 1),
		"certificate": withClient("passphrase=open-sesame&certificate=" + text),
		"token":       without(token + "&onelake_token=" + f.Token(microsoft.StorageResource)),
		"device":      withClient("way=device"),
		"caller":      without("way=caller"),
	} {
		got := f.capture(url)
		assert.Equal(t, want.Len(), got.Len(), way)
		assert.Equal(t, want.Origin, got.Origin, way)
	}
	assert.Equal(t, []string{microsoft.UserCode}, codes, "the person is asked once")

	gap, _ := f.capture(without(token)).Coverage().Gap(scope.Place{"Lake", "silver"})
	assert.Contains(t, gap.Reason, "onelake_token")

	_, stranger := newCertificate(t, "open-sesame")
	for url, message := range map[string]string{
		withClient("passphrase=wrong&certificate=" + text):                   "check the passphrase",
		withClient("certificate=/etc/app.pem"):                               "not a path",
		withClient("passphrase=open-sesame&certificate=" + stranger):         "invalid_client",
		strings.Replace(f.FabricURL(""), microsoft.ClientSecret, "guess", 1): "invalid_client",
	} {
		config, err := f.connector.Parse(url)
		require.NoError(t, err)
		_, err = connector.Test(t.Context(), f.connector, config)
		assert.ErrorContains(t, err, message)
	}
}
