package main

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cleave/cleave/internal/testenv"
	"github.com/cleave/cleave/profile"
)

// clusterRows is enough for several tasks, whose borders fall among quoted line breaks.
const clusterRows = 400_000

func TestCommandsOnACluster(t *testing.T) {
	address, dir := testenv.Setting(t, "CLEAVE_TEST_TEMPORAL"), t.TempDir()
	flags := []string{"--temporal", address, "--store", "file://" + filepath.ToSlash(dir) + "/store"}
	for _, name := range []string{"one", "two"} {
		worker := exec.CommandContext(t.Context(), "cleave", append([]string{"worker", "-q", "-p", "1", "--name", name}, flags...)...)
		must(t, worker.Start())
		t.Cleanup(func() { _ = worker.Wait() })
	}
	t.Chdir(dir) // the workers stay where they were
	sales, towns := []byte("id,town,amount,memo\n"), []byte("town,size\n")
	for i := range clusterRows {
		sales = fmt.Appendf(sales, "%d,t%d,%d.%02d,\"%s\n%d,like,a,row\"\n", i, i*i%5003, i%977, i%100, strings.Repeat("word ", 8+i%5), i)
	}
	for i := range 4000 {
		towns = fmt.Appendf(towns, "t%d,%d\n", i, i%7)
	}
	must(t, os.WriteFile("sales.csv", sales, 0o600))
	must(t, os.WriteFile("towns.csv", towns, 0o600))

	for _, job := range []string{
		"sort sales.csv -k amount:desc -n 3", "partition sales.csv -k town -n 4", "wordcount sales.csv -n 2",
		"group sales.csv -k town --count --sum amount -n 2", "join sales.csv towns.csv -k town --how left -n 3",
	} {
		output(t, "cleave", append(strings.Fields(job), "--overwrite", "-o", "here")...)
		output(t, "cleave", append(strings.Fields(job+" --overwrite -o there --report run.json"), flags...)...)
		output(t, "cleave", "verify", "there")
		// A manifest has the checksum of each part.
		here, err := os.ReadFile("here/_manifest.json")
		must(t, err)
		if there, _ := os.ReadFile("there/_manifest.json"); string(there) != string(here) {
			t.Errorf("%s: the cluster wrote\n%s\nand one machine\n%s", job, there, here)
		}
		var report profile.Profile
		text, _ := os.ReadFile("run.json")
		if must(t, json.Unmarshal(text, &report)); report.InputRows < clusterRows || len(report.Lanes) == 0 || report.Lanes[0].Worker == "" {
			t.Errorf("%s: the report has %d rows and lanes %v", job, report.InputRows, report.Lanes)
		}
	}

	must(t, os.WriteFile("sales.csv", append(sales, "7,t1,oops,\n"...), 0o600))
	text, err := exec.Command("cleave", append(strings.Fields("sort sales.csv -k amount:num -o bad.csv"), flags...)...).CombinedOutput()
	if want := fmt.Sprintf("sales.csv, line %d", 2*clusterRows+2); err == nil || !strings.Contains(string(text), want) || strings.Contains(string(text), ".go:") {
		t.Errorf("got %v and %q, want %q", err, text, want)
	}
	if left, _ := os.ReadDir("store"); len(left) > 0 {
		t.Errorf("the store still has %v", left)
	}
}

func TestTemporalsSettingsAreUsedAndNotShown(t *testing.T) {
	const key = "the-secret-key"
	var authorization atomic.Value
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		authorization.Store(request.Header.Get("Authorization"))
		_, _ = io.Copy(io.Discard, request.Body)
		w.WriteHeader(http.StatusForbidden)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))

	command := exec.Command("cleave", "sort", dir+"/ca.pem", "-o", dir+"/out", "--report", dir+"/run.json",
		"--temporal", server.Listener.Addr().String(), "--store", "file://"+filepath.ToSlash(dir))
	command.Env = append(os.Environ(), "TEMPORAL_API_KEY="+key, "TEMPORAL_TLS_SERVER_CA_CERT_PATH="+dir+"/ca.pem")
	text, err := command.CombinedOutput()
	report, _ := os.ReadFile(dir + "/run.json")
	if err == nil || authorization.Load() != "Bearer "+key || len(report) == 0 || strings.Contains(string(text)+string(report), key) {
		t.Errorf("got %v and %q, and the server got %q", err, text, authorization.Load())
	}
}
