package ui_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/ui"
)

func secretJob() *profile.Profile { return &profile.Profile{Name: "payroll"} }

func request(handler http.Handler, method, host, target string) *httptest.ResponseRecorder {
	r, response := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	r.Host = host
	handler.ServeHTTP(response, r)
	return response
}

func TestHosts(t *testing.T) {
	handler := ui.Handler(secretJob, ui.AllowHosts("jobs.example"))
	for host, allowed := range map[string]bool{
		"localhost": true, "LocalHost:8080": true, "127.0.0.1:80": true, "[::1]:8080": true, "jobs.example:443": true,
		"": false, "other.example": false, "localhost.other.example": false, "127.0.0.1.other.example:80": false, "192.0.2.1": false,
	} {
		for _, target := range []string{"/", "/?view", "/profile.json"} {
			response := request(handler, http.MethodGet, host, target)
			if shown := strings.Contains(response.Body.String(), "payroll"); shown != allowed || !allowed && response.Code != http.StatusForbidden {
				t.Errorf("%s at %q: status %d, profile shown: %v", target, host, response.Code, shown)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	if code := request(ui.Handler(secretJob), http.MethodPost, "localhost", "/").Code; code != http.StatusMethodNotAllowed {
		t.Errorf("POST has status %d", code)
	}
	notStarted := ui.Handler(func() *profile.Profile { return nil })
	if code := request(notStarted, http.MethodGet, "localhost", "/profile.json").Code; code != http.StatusServiceUnavailable {
		t.Errorf("the JSON of a job that has not started has status %d", code)
	}
	if ui.WriteHTML(io.Discard, nil) == nil || ui.WriteJSON(io.Discard, nil) == nil {
		t.Error("a nil profile was written")
	}
	if _, err := ui.Serve("8080", secretJob); err == nil || !strings.Contains(err.Error(), "HOST:PORT") {
		t.Errorf("an address without a colon: %v", err)
	}
}

func TestServe(t *testing.T) {
	for _, addr := range []string{"", ":0"} {
		server, err := ui.Serve(addr, secretJob)
		must(t, err)
		if !strings.HasPrefix(server.URL(), "http://127.0.0.1:") {
			t.Errorf("%q is served at %s", addr, server.URL())
		}
		for host, want := range map[string]int{"localhost": http.StatusOK, "other.example": http.StatusForbidden} {
			r, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL(), nil)
			must(t, err)
			r.Host = host
			response, err := http.DefaultClient.Do(r)
			must(t, err)
			if response.Body.Close(); response.StatusCode != want {
				t.Errorf("the Host %s has status %d, want %d", host, response.StatusCode, want)
			}
		}
		taken := strings.Trim(strings.TrimPrefix(server.URL(), "http:"), "/")
		if _, err := ui.Serve(taken, secretJob); err == nil || !strings.Contains(err.Error(), "another address") {
			t.Errorf("a port that is in use: %v", err)
		}
		must(t, server.Close())
		again, err := ui.Serve(taken, secretJob)
		must(t, err)
		must(t, again.Close())
	}
}

func TestJSON(t *testing.T) {
	p := run(t, skewedJoin, 2000)
	var before, after bytes.Buffer
	must(t, ui.WriteJSON(&before, p))
	var read profile.Profile
	must(t, json.Unmarshal(before.Bytes(), &read))
	if !reflect.DeepEqual(read.Exchanges, p.Exchanges) || !reflect.DeepEqual(read.Verdict(), p.Verdict()) {
		t.Errorf("read back %+v, want %+v", read, p)
	}

	p.Exchanges[0].Parts[0].From = []string{"a\n", "b"}
	must(t, ui.WriteHTML(io.Discard, p))
	if from := p.Exchanges[0].Parts[0].From; len(from) != 2 {
		t.Errorf("writing the page changed a key to %q", from)
	}

	must(t, ui.WriteJSON(&after, &profile.Profile{}))
	if strings.Contains(after.String(), "null") {
		t.Errorf("an empty profile has null lists: %s", &after)
	}
}
