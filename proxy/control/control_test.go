package control

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/disparity/disparity/proxy"
	"github.com/disparity/disparity/proxy/impair"
)

func startProxy(t *testing.T) *proxy.Proxy {
	t.Helper()
	p, err := proxy.Start(proxy.Config{
		Routes:  []proxy.Route{{Target: "127.0.0.1:9"}}, // no packet is sent
		Clients: []proxy.Client{{Name: "a/b c", Link: impair.Symmetric(impair.Settings{Loss: 0.5})}},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// call takes a request as "METHOD PATH BODY", and headers as "Name: value".
func call(h http.Handler, request string, headers ...string) (int, string) {
	parts := append(strings.SplitN(request, " ", 3), "")
	r := httptest.NewRequest(parts[0], "http://127.0.0.1:7780"+parts[1], strings.NewReader(parts[2]))
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			r.Host = value
		} else {
			r.Header.Set(name, value)
		}
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

func TestRoutes(t *testing.T) {
	h := guard("", routes(startProxy(t)))
	for _, step := range []struct {
		request string
		status  int
		answer  string
	}{
		{"GET /v1/links", 200, `{"links":{"a/b c":{"loss":"50%"},"default":{}}}`},
		{`PATCH /v1/links/all {"rtt":"80ms","up-mtu":1200}`, 200, `{"a/b c":{"delay":"40ms","loss":"50%","up-mtu":"1200"},"default":{"delay":"40ms","up-mtu":"1200"}}`},
		{`PUT /v1/links/a%2Fb%20c {"offline":true}`, 200, `{"links":{"a/b c":{"offline":"true"}}}`},
		{`PUT /v1/links/default {"down-trace":"cell","traces":{"cell":"1\n5\n"}}`, 200, `{"down-trace":"cell"}`},
		{"DELETE /v1/links/all", 200, `{"links":{"a/b c":{"loss":"50%"},"default":{}}}`},
		{"POST /v1/clients/default/rebind", 200, `{"default":{}}`},
		{"GET /v1/stats", 200, `"clients":[],"up":{"packets":0,`},

		{`PATCH /v1/links/all {"delay":200}`, 400, "delay: 200 needs a unit"},
		{`PATCH /v1/links/all {"delay":null}`, 400, "delay: "},
		{`PATCH /v1/links/all {"dleay":"1s"}`, 400, "did you mean delay?"},
		{`PATCH /v1/links/all {"delay":"1s","loss-burst":3}`, 400, "give loss too"},
		{`PATCH /v1/links/all delay=1s`, 400, "must be a JSON object"},
		{`PUT /v1/links/all null`, 400, "must be a JSON object"},
		{`PUT /v1/links/all {"trace":"../scenario/testdata/cell.trace"}`, 400, "reads no files"},
		{`PUT /v1/links/nobody {}`, 404, `no client has the name`},
		{"GET /v1/links/nobody", 404, `no client has the name`},
		{"GET /v1/clients/all/rebind", 405, `{"error":"this route takes POST, not GET"}`},
		{"POST /v1/links/all {}", 405, "takes GET, PUT, PATCH, DELETE, not POST"},
		{"GET /stats", 404, `{"error":"no such route`},
		{"GET /v1/links/all", 200, `{"links":{"a/b c":{"loss":"50%"},"default":{}}}`},
	} {
		if status, answer := call(h, step.request, "Content-Type: application/json"); status != step.status || !strings.Contains(answer, step.answer) {
			t.Errorf("%s: got %d %s, want %d %s", step.request, status, answer, step.status, step.answer)
		}
	}
}

func TestGuard(t *testing.T) {
	const change, rebind = "PUT /v1/links/all {}", "POST /v1/clients/all/rebind"
	for _, c := range []struct {
		token, request string
		headers        []string
		want           int
	}{
		{"", change, nil, 200},
		{"", change, []string{"Host: localhost:7780"}, 200},
		{"", change, []string{"Host: [::1]:7780"}, 200},
		{"", "GET /v1/stats", []string{"Sec-Fetch-Site: none"}, 200},
		{"", change, []string{"Origin: https://page.example"}, 403},
		{"", change, []string{"Origin: null"}, 403},
		{"", "OPTIONS /v1/links/all", []string{"Origin: http://localhost:3000"}, 403},
		{"", "GET /v1/stats", []string{"Sec-Fetch-Site: cross-site"}, 403},
		{"", "GET /v1/stats", []string{"Host: page.example:7780"}, 403},
		{"", change, []string{"Host: localhost.page.example"}, 403},
		{"", rebind, []string{"Content-Type: text/plain"}, 415},
		{"secret", "GET /v1/stats", nil, 401},
		{"secret", change, []string{"Authorization: Bearer secre"}, 401},
		{"secret", change, []string{"Authorization: Bearer secret", "Host: lab.example"}, 200},
		{"secret", change, []string{"Authorization: Bearer secret", "Origin: https://page.example"}, 403},
	} {
		reached := false
		status, _ := call(guard(c.token, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached = true })), c.request, c.headers...)
		if status != c.want || reached != (c.want == 200) {
			t.Errorf("%+v: got %d, and reached the API: %v", c, status, reached)
		}
	}
}

func TestOnlyLoopbackGoesWithoutAToken(t *testing.T) {
	p := startProxy(t)
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := Start(p, address, ""); !errors.Is(err, ErrTokenNeeded) {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
