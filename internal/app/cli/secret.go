package cli

import (
	"io"
	"strings"
	"unicode"

	"github.com/worldmesh/worldmesh/internal/app/gateway"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

const maxSecret = 16 << 10

// secret returns the value of a flag that may be given in a file instead, as --FLAG-file. No error quotes it.
func secret(flag, value, path string) (string, error) {
	if path == "" {
		return value, nil
	}
	if value != "" {
		return "", badUsage("give --%s or --%s-file, not both", flag, flag)
	}
	file, err := jsonfile.Open(path)
	if err != nil {
		return "", badUsage("--%s-file: %w", flag, err)
	}
	defer file.Close()
	// Windows PowerShell redirects text as UTF-16.
	content, err := io.ReadAll(io.LimitReader(jsonfile.AsUTF8(file), maxSecret+1))
	value = strings.TrimSpace(string(content))
	switch {
	case err != nil:
		return "", badUsage("--%s-file: %w", flag, err)
	case value == "" || len(content) > maxSecret || strings.ContainsAny(value, "\r\n"):
		return "", badUsage("--%s-file: %s must hold one line, of 1 to %d bytes", flag, path, maxSecret)
	}
	return value, nil
}

// adminFlags give the admin token, to a server or to its client.
type adminFlags struct {
	AdminToken     string `placeholder:"TOKEN" help:"The token that opens the admin routes."`
	AdminTokenFile string `placeholder:"FILE" help:"A file that holds it."`
}

func (f *adminFlags) token() (string, error) {
	token, err := secret("admin-token", f.AdminToken, f.AdminTokenFile)
	if err == nil && (token != strings.TrimSpace(token) || strings.ContainsFunc(token, unicode.IsControl)) {
		return "", badUsage("the admin token must fit a header: no control characters, and no space at either end")
	}
	return token, err
}

// playerSecretFlags give the secret that signs players' tokens.
type playerSecretFlags struct {
	PlayerSecret     string `placeholder:"SECRET" help:"The secret that signs players' tokens: 32 bytes or more."`
	PlayerSecretFile string `placeholder:"FILE" help:"A file that holds it."`
}

func (f *playerSecretFlags) secret() (string, error) {
	value, err := secret("player-secret", f.PlayerSecret, f.PlayerSecretFile)
	if err == nil && value != "" && len(value) < gateway.MinSecret {
		return "", badUsage("the player secret must have at least %d bytes; try: openssl rand -hex 32",
			gateway.MinSecret)
	}
	return value, err
}
