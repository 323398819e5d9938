// Package control serves the HTTP API through which scripts read a proxy's
// statistics and change its links. docs/proxy-control.md lists the routes.
package control

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/disparity/disparity/proxy"
)

// ErrTokenNeeded is the refusal to serve other machines without a token.
var ErrTokenNeeded = errors.New("the control API needs a token anywhere but on loopback")

// A Server is a running control API.
type Server struct {
	http *http.Server
	addr netip.AddrPort
	done chan struct{}
}

// Start serves the API for p on a TCP address. With a token, every request must
// carry it as "Authorization: Bearer TOKEN". Without, address must be on loopback.
func Start(p *proxy.Proxy, address, token string) (*Server, error) {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if token == "" && !addr.IP.IsLoopback() {
		return nil, fmt.Errorf("%s: %w", address, ErrTokenNeeded)
	}
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, err
	}
	s := &Server{
		http: &http.Server{Handler: guard(token, routes(p)), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: time.Minute},
		addr: listener.Addr().(*net.TCPAddr).AddrPort(),
		done: make(chan struct{}),
	}
	go func() {
		defer close(s.done)
		_ = s.http.Serve(listener) // it rides out failures to accept, and so ends only on Close
	}()
	return s, nil
}

// Addr returns the address that the server listens on.
func (s *Server) Addr() netip.AddrPort {
	return netip.AddrPortFrom(s.addr.Addr().Unmap(), s.addr.Port())
}

// Close stops the server, and leaves the proxy running.
func (s *Server) Close() error {
	err := s.http.Close()
	<-s.done
	return err
}

// guard keeps out web pages, which can reach loopback from the tester's browser, and callers without the token.
func guard(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site := r.Header.Get("Sec-Fetch-Site") // "none" is an address that the user typed
		contentType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		switch {
		case len(r.Header.Values("Origin")) > 0 || site != "" && site != "none":
			fail(w, http.StatusForbidden, errors.New("requests from web pages are refused: use a script or lagproxy set"))
		case token == "" && !isLoopbackName(r.Host): // a page can make its own name resolve to loopback
			fail(w, http.StatusForbidden, errors.New("without a token, the host in the URL must be localhost or a loopback address"))
		case token != "" && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, http.StatusUnauthorized, errors.New("the token is missing or wrong"))
		case r.Method == http.MethodPost && contentType != "application/json": // which no HTML form can send
			fail(w, http.StatusUnsupportedMediaType, errors.New("a POST needs the header Content-Type: application/json"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLoopbackName(hostPort string) bool {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}
