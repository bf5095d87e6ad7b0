package tool

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// DefaultWorkspace is the only workspace of a personal install.
const DefaultWorkspace = "default"

// OperatorName is the caller's name for whoever holds a team server's own token.
const OperatorName = "operator"

// Role is how much a principal may do. The zero Role may do nothing.
type Role string

// The roles. Each may do all that the earlier ones may.
const (
	RoleCallOnly Role = "call-only" // on a personal install: finds and calls tools
	RoleMember   Role = "member"    // on a team server: also sees statuses, and signs in to upstreams as themselves
	RoleAdmin    Role = "admin"     // configures a workspace
	RoleOperator Role = "operator"  // runs the install, and owns every secret
)

var roles = []Role{RoleCallOnly, RoleMember, RoleAdmin, RoleOperator}

// Includes reports whether r may do all that another role may.
func (r Role) Includes(other Role) bool {
	return slices.Contains(roles, r) && slices.Index(roles, r) >= slices.Index(roles, other)
}

// Principal is who a request is from, as its token proved. The zero Principal gets nothing.
type Principal struct {
	Name string
	Role Role
	// Token is the id that tells one user's tokens apart.
	Token string
	// ReadOnly allows only the tools that are declared as reads.
	ReadOnly bool
	// Scope, unless nil, names the only integrations that the principal may reach.
	Scope []string

	// Verify, if set, returns an error once the token has expired or been revoked.
	Verify func() error
	// Spend, if set, counts a call against the token's limits, or says which limit is reached.
	Spend func(context.Context) error
}

// Check says why the principal may not act just now. A stream, a session or a snippet can outlive
// its token, so the gateway asks at each call.
func (p *Principal) Check() error {
	if !p.Role.Includes(RoleCallOnly) {
		return Errorf(Denied, "the request has no caller, so it may do nothing")
	}
	if p.Verify == nil {
		return nil
	}
	return p.Verify()
}

// IsAdmin reports whether the principal may see and change the configuration.
func (p *Principal) IsAdmin() bool { return p.Role.Includes(RoleAdmin) }

// IsOperator reports whether the principal runs the install.
func (p *Principal) IsOperator() bool { return p.Role == RoleOperator }

// Face is a way into the gateway.
type Face string

// The faces.
const (
	FaceCLI         Face = "cli"
	FaceAPI         Face = "api"
	FaceUI          Face = "ui"
	FaceExecute     Face = "execute"
	FaceDiscover    Face = "discover"
	FaceAll         Face = "all"
	FaceTransparent Face = "transparent"
	FaceChat        Face = "chat"
)

// Caller is a principal with the connection that it came by. A connection may narrow its copy of
// the principal, as a read-only one does, and never widens it.
type Caller struct {
	Principal
	Face Face
	// Only, if set, is the one integration that this connection shows.
	Only string
	// LLMClient names the LLMClient whose model makes the call, if any does.
	LLMClient string

	// Env and Dir are the variables and folder of the process that the user ran. HTTP has neither.
	Env map[string]string
	Dir string
	// OutputLimit overrides the workspace's setting.
	OutputLimit *int

	// Client tells agents apart, for an integration that runs one process for each.
	Client string
	// Gone is closed when the agent disconnects. It is nil for an agent that keeps no connection.
	Gone <-chan struct{}
}

// ProcessCaller describes a process that the user ran. Commands in one folder count as one client.
func ProcessCaller(principal Principal, dir string, environ []string) (*Caller, error) {
	caller := &Caller{Principal: principal, Face: FaceCLI, Dir: dir, Client: "in " + dir, Env: make(map[string]string, len(environ))}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		caller.Env[name] = value
	}
	if text := caller.Env["TOOLWELL_OUTPUT_LIMIT"]; text != "" {
		limit, err := ParseOutputLimit(text)
		if err != nil {
			return nil, Errorf(Invalid, "TOOLWELL_OUTPUT_LIMIT: %v", err)
		}
		caller.OutputLimit = &limit
	}
	return caller, nil
}

// ParseOutputLimit checks a number of characters.
func ParseOutputLimit(text string) (int, error) {
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 0 {
		return 0, Errorf(Invalid, "%q is not an output limit: give a number of characters, or 0 for none", text)
	}
	return limit, nil
}
