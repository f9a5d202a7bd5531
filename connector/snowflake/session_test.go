package snowflake_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/pem"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/youmark/pkcs8"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/snowflake"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/snowflake"
	"github.com/stocktake/stocktake/scope"
)

func signedOut(s *fake.Server, account string) string {
	return "snowflake://harvester@" + account + "?warehouse=wh&role=stocktake&endpoint=" + s.Endpoint()
}

func TestWaysIn(t *testing.T) {
	s := shop(t)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	s.SetPublicKey(&key.PublicKey)
	plain, err := pkcs8.MarshalPrivateKey(key, nil, nil)
	require.NoError(t, err)
	sealed, err := pkcs8.MarshalPrivateKey(key, []byte("open sesame"), nil)
	require.NoError(t, err)
	sealedPEM := pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: sealed})
	file := filepath.Join(t.TempDir(), "key.p8")
	require.NoError(t, os.WriteFile(file, sealedPEM, 0o600))
	t.Setenv("SNOWFLAKE_PRIVATE_KEY_PASSPHRASE", "open sesame")
	t.Setenv("SNOWFLAKE_TOKEN", fake.AccessToken)

	base, local := signedOut(s, "acme-x1"), snowflake.Connector{UseEnvironment: true}
	withKey := "&private_key=" + base64.StdEncoding.EncodeToString(plain)
	for name, url := range map[string]string{
		"base64":          base + withKey,
		"encrypted":       base + "&passphrase=open%20sesame&private_key=" + url.PathEscape(string(sealedPEM)),
		"file":            base + "&private_key_file=" + file,
		"locator":         signedOut(s, "xy12345.eu-west-1.aws") + withKey,
		"domain":          signedOut(s, "acme-x1.privatelink.snowflakecomputing.com") + withKey,
		"dotted":          signedOut(s, "acme.x1") + withKey,
		"as the password": strings.Replace(base, "@", ":"+fake.AccessToken+"@", 1),
		"variable":        base + "&way=access_token",
		"oauth token":     base + "&oauth_token=" + s.OAuthToken(),
		"oauth client":    base + "&client_id=" + fake.ClientID + "&client_secret=" + fake.ClientSecret + "&token_url=" + s.Endpoint() + "/oauth/token",
	} {
		result, err := try.Probe(t, local, url)
		require.NoError(t, err, name)
		assert.Empty(t, result.Warnings, name)
		assert.Equal(t, []string{"MART", "SHOP"}, result.Containers, name)
		assert.Contains(t, result.Identity, connector.Fact{Name: "locator", Got: fake.Locator}, name)
	}

	_, err = try.Probe(t, quick(), base+"&way=access_token")
	require.ErrorContains(t, err, "token is required", "the environment is not used unless that is allowed")
	_, err = quick().Open(t.Context(), connector.Config{Way: "key_pair", Settings: map[string]string{
		"account": "acme-x1", "user": "harvester", "endpoint": s.Endpoint(), "private_key_file": file,
	}})
	require.ErrorContains(t, err, "there is no private key")
	_, err = try.Probe(t, local, base+"&passphrase=not-this-one&private_key_file="+file)
	require.ErrorContains(t, err, "passphrase is wrong")
	_, err = try.Probe(t, local, signedOut(s, "acme-x2")+withKey)
	require.ErrorContains(t, err, "fingerprint SHA256:")
	_, err = try.Probe(t, local, strings.Replace(base, "@", ":hunter22@", 1))
	require.ErrorContains(t, err, "takes no password")
	_, err = local.Describe().Complete(try.Parse(t, local, base+"&way=key_pair"))
	require.ErrorContains(t, err, "private_key or private_key_file is required")
}

func TestAnExpiredTokenIsReplaced(t *testing.T) {
	s := shop(t)
	client := "&client_id=" + fake.ClientID + "&client_secret=" + fake.ClientSecret + "&token_url=" + s.Endpoint() + "/oauth/token"
	try.Renewal(t, quick(), signedOut(s, "acme-x1")+client, s.ExpireTokens)
}

func TestTheCallersConnectionReadsTheSame(t *testing.T) {
	bothWays(t, func(t *testing.T, read string) {
		s := shop(t)
		db := s.DB()
		defer db.Close()
		got, err := try.Capture(t, snowflake.Connector{DB: db}, "snowflake://acme-x1?endpoint="+s.Endpoint()+"&"+everything+"&"+read)
		require.NoError(t, err)
		assert.Zero(t, s.TakeLog().Calls)
		assert.Equal(t, slices.Collect(capture(t, s.URL(everything, read)).Items(nil)), slices.Collect(got.Items(nil)))
		assert.NoError(t, db.PingContext(t.Context()))
	})
}

func TestWhoWeAreIsComparedWithWhatWasAsked(t *testing.T) {
	s := shop(t)
	result, err := try.Probe(t, quick(), s.URL("account=acme-other", "user=somebody"))
	require.NoError(t, err)
	assert.Len(t, result.Warnings, 2)
	_, err = try.Probe(t, quick(), s.URL("warehouse=big"))
	require.ErrorContains(t, err, "asked for warehouse BIG but got none")
	_, err = try.Probe(t, quick(), s.URL("role=boss"))
	require.ErrorContains(t, err, "Role 'BOSS'")
	_, err = try.Probe(t, quick(), s.URL("database=nothing"))
	require.ErrorContains(t, err, "is shown no database NOTHING")

	one := capture(t, s.URL("database=shop"))
	assert.Len(t, one.Root().Children(), 1)
	assert.Equal(t, scope.Unlisted, one.Coverage().Listed(nil, "database"))
}

func TestAnAwkwardAccountReadsTheSame(t *testing.T) {
	s := shop(t)
	want := slices.Collect(capture(t, s.URL(everything)).Items(nil))
	statements := len(s.TakeLog().Statements)
	for name, quirks := range map[string]fake.Quirks{
		"partitions": {PartitionRows: 1}, "slow": {Polls: 9}, "throttled": {Throttled: 4}, "lost answers": {LostAnswers: 3}, "refreshing": {Refreshing: 2},
	} {
		s.SetQuirks(quirks)
		assert.Equal(t, want, slices.Collect(capture(t, s.URL(everything)).Items(nil)), name)
		assert.Len(t, s.TakeLog().Statements, statements+quirks.Refreshing, "%s: no statement runs twice", name)
	}
}

func TestAStatementThatIsLeftIsCancelled(t *testing.T) {
	s := shop(t)
	s.SetQuirks(fake.Quirks{Polls: 1 << 30})
	config, err := quick().Parse(s.URL())
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for calls := 0; calls < 2; time.Sleep(time.Millisecond) {
			calls += s.TakeLog().Calls
		}
		cancel()
	}()
	_, err = connector.Open(ctx, quick(), config)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 1, s.TakeLog().Cancelled)
}

func TestGrantsAreExactlyWhatIsNeeded(t *testing.T) {
	s := shop(t)
	roles := []string{"OBJECT_VIEWER", "GOVERNANCE_VIEWER", "SECURITY_VIEWER"}
	bothWays(t, func(t *testing.T, read string) {
		for _, option := range quick().Describe().Options {
			url := s.URL(read, "bring="+option.Name)
			config, err := quick().Parse(url)
			require.NoError(t, err)
			script := quick().Grants(config)
			assert.NotContains(t, script, "SELECT")
			granted := func(role string) bool { return strings.Contains(script, "GRANT DATABASE ROLE SNOWFLAKE."+role) }
			worksWithout := func(revoked ...string) bool {
				s.SetQuirks(fake.Quirks{Revoked: revoked})
				snapshot, err := try.Capture(t, quick(), url)
				return err == nil && len(snapshot.Coverage().Gaps()) == 0
			}
			assert.True(t, worksWithout(slices.DeleteFunc(slices.Clone(roles), granted)...), option.Name)
			for _, role := range roles {
				assert.Equal(t, !granted(role), worksWithout(role), "%s without %s", option.Name, role)
			}
		}
	})
}

// TestLive reads a real account, named by a URL that holds its credentials.
func TestLive(t *testing.T) {
	try.Live(t, snowflake.Connector{UseEnvironment: true}, "STOCKTAKE_LIVE_SNOWFLAKE")
}
