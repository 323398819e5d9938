package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
)

const (
	usualControl  = "127.0.0.1:7780"
	tokenVariable = "LAGPROXY_TOKEN"
)

func tokenFlag(into *string) cli.Flag {
	return &cli.StringFlag{Name: "token", EnvVars: []string{tokenVariable}, Usage: "`SECRET` of the control API, which needs one anywhere but on loopback", Destination: into}
}

// A remote is a running proxy's control API.
type remote struct{ address, token string }

func (r *remote) flags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "control", Value: usualControl, Usage: "`ADDRESS` of the proxy's control API", Destination: &r.address},
		tokenFlag(&r.token),
	}
}

// call sends body as JSON, unless it is nil, and decodes the answer into result.
func (r *remote) call(ctx context.Context, method, path string, body, result any) error {
	address := strings.TrimSuffix(strings.TrimPrefix(r.address, "http://"), "/")
	if _, _, err := net.SplitHostPort(address); err != nil {
		return fmt.Errorf("--control %s: write it as HOST:PORT, like %s", r.address, usualControl)
	}
	var payload bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+address+path, &payload)
	if err != nil {
		return fmt.Errorf("--control %s: %w", r.address, err)
	}
	request.Header.Set("Content-Type", "application/json")
	if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}

	// A bare transport, so that the token goes through no web proxy and follows no redirect.
	response, err := (&http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: 30 * time.Second}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("no proxy answers at %s (%w): start it with --control %s", address, err, address)
	}
	defer response.Body.Close() //nolint:errcheck // only read
	return decodeAnswer(response, address, result)
}

func decodeAnswer(response *http.Response, address string, result any) error {
	var failure struct{ Error string }
	if response.StatusCode != http.StatusOK {
		result = &failure
	}
	switch err := json.NewDecoder(response.Body).Decode(result); {
	case err == nil && response.StatusCode == http.StatusOK:
		return nil
	case err != nil || failure.Error == "":
		return fmt.Errorf("what answers at %s (%s) is not lagproxy's control API: check --control", address, response.Status)
	case response.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%s: give the proxy's in %s or --token", failure.Error, tokenVariable)
	case response.StatusCode == http.StatusNotFound:
		return fmt.Errorf("%s: lagproxy set, with no name and no settings, lists them", failure.Error)
	}
	return errors.New(failure.Error)
}
