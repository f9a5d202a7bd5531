// Package oidc signs people in to a server with OpenID Connect.
//
// Make a [Provider] with [New], and set it as [server.Options.Provider]. The pages then offer the
// code flow with PKCE, and the API and MCP accept the issuer's signed tokens.
//
// # Users and roles
//
// A person is their issuer and subject; a name or an email address never leads to an existing user.
// Their first sign-in adds a user, if one of their groups has a role in [Options.Roles]. Each later
// sign-in or newer token replaces the roles that came from groups.
//
// # The issuer
//
// It is first asked when somebody signs in, so a server starts without it. A sign-in that is under
// way is kept in the browser, and sessions in the store, so replicas share nothing else.
package oidc
