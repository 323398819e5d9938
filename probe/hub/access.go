package hub

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const (
	tokenFile   = ".token"
	tokenLength = 16 // of base 32: 80 bits, and still short enough to type
)

var errToken = refuse(http.StatusUnauthorized, "the token is missing or wrong: give the one that the hub printed")

// StoredToken returns the token kept in the folder dir, and generates it the first
// time. Being kept, it stays valid for nodes that retry across a restart of the hub.
func StoredToken(dir string) (string, error) {
	path := filepath.Join(dir, tokenFile)
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("cannot read the hub's token: %w", err)
	}
	if token := strings.TrimSpace(string(text)); len(token) >= tokenLength {
		return token, nil
	}
	token := strings.ToLower(rand.Text()[:tokenLength])
	if err = os.MkdirAll(dir, 0o777); err == nil {
		err = os.WriteFile(path, []byte(token+"\n"), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("cannot keep the hub's token: %w", err)
	}
	return token, nil
}

// admit returns why r may not be served, or nil.
func admit(r *http.Request, token string) error {
	if site := r.Header.Get("Sec-Fetch-Site"); r.Header.Get("Origin") != "" || site != "" && site != "none" {
		return refuse(http.StatusForbidden, "web pages may not use the hub")
	}
	if token == "" {
		// The name counts too, since a web page can point its own name at 127.0.0.1.
		if !isLoopback(hostOf(r.RemoteAddr)) || !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			return refuse(http.StatusForbidden, "without a token the hub serves only its own machine, as 127.0.0.1 or localhost")
		}
		return nil
	}
	given, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
		return errToken
	}
	return nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
