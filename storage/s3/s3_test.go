package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/cleave/cleave/internal/testenv"
	"github.com/cleave/cleave/storage"
)

type fixture struct {
	*testing.T
	store *store
	fsys  *storage.FS
	root  storage.URL
}

func setUp(t *testing.T) fixture {
	bucket, _ := storage.ParseURL(testenv.Setting(t, "CLEAVE_TEST_S3"))
	f := fixture{T: t, store: New().(*store), root: bucket.Child(rand.Text())}
	f.store.pageSize, f.store.copySize = 2, firstChunkSize
	f.fsys = &storage.FS{Remotes: map[string]storage.Remote{"s3": f.store}}
	t.Cleanup(func() { f.must(f.store.DeletePrefix(context.Background(), f.root.Child(""))) })
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) url(name string) string { return f.root.Child(name).String() }

func (f fixture) start(ctx context.Context, name string, exclusive bool, data []byte) storage.Upload {
	upload, err := f.store.Put(ctx, f.root.Child(name), exclusive)
	f.must(err)
	_, err = upload.Write(data)
	f.must(err)
	return upload
}

func (f fixture) put(name string, data []byte) {
	f.must(f.start(f.Context(), name, false, data).Commit())
}

func (f fixture) get(name string) []byte {
	file, err := f.fsys.Stat(f.Context(), f.url(name))
	f.must(err)
	r, err := f.fsys.Open(f.Context(), file)
	f.must(err)
	defer r.Close()
	data, err := io.ReadAll(r)
	f.must(err)
	return data
}

func (f fixture) openUploads() int {
	b, err := f.store.open(f.Context(), f.root)
	f.must(err)
	out, err := b.client.ListMultipartUploads(f.Context(), &s3.ListMultipartUploadsInput{Bucket: b.name, Prefix: &f.root.Key})
	f.must(err)
	return len(out.Uploads)
}

func noise(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}

func TestPutCopyAndNeverOverwrite(t *testing.T) {
	for _, size := range []int{0, 10, firstChunkSize, 4*firstChunkSize + 3} {
		f, data := setUp(t), noise(size)
		const name = "a b+c%41/é"
		late := f.start(t.Context(), name, true, noise(size))
		f.must(f.start(t.Context(), name, true, data).Commit())
		if err := late.Commit(); !errors.Is(err, fs.ErrExist) {
			t.Errorf("%d bytes: the second writer got %v", size, err)
		}
		if _, err := f.fsys.Replace(t.Context(), f.url(name)); !errors.Is(err, fs.ErrExist) {
			t.Errorf("Replace: %v", err)
		}
		f.must(f.store.Copy(t.Context(), f.root.Child(name), int64(size), f.root.Child("copy").Key))
		if !bytes.Equal(f.get(name), data) || !bytes.Equal(f.get("copy"), data) || f.openUploads() != 0 {
			t.Errorf("%d bytes: wrong content, or an upload is left", size)
		}
	}
}

func TestAbortedUploadsAreRemoved(t *testing.T) {
	f := setUp(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelled := f.start(ctx, "a", false, noise(firstChunkSize))
	killed := f.start(t.Context(), "dir/b", false, noise(firstChunkSize))
	f.must(killed.(*upload).multipart.senders.Wait())
	before := f.openUploads()
	f.must(f.store.AbortUploads(t.Context(), f.root.Child("dir/")))
	between := f.openUploads()
	cancel()
	cancelled.Abort()
	if got := []int{before, between, f.openUploads()}; !slices.Equal(got, []int{2, 1, 0}) {
		t.Errorf("open uploads: %v", got)
	}
}

func TestExpand(t *testing.T) {
	f := setUp(t)
	for _, name := range []string{"d/part-100000", "d/part-99999", "d/_x", "d/.h/y", "d/sub/z.csv", "d2/a.csv", "[x]"} {
		f.put(name, []byte(name))
	}
	for pattern, want := range map[string]string{
		"d": "d/part-99999 d/part-100000 d/sub/z.csv", "d/*": "d/part-99999 d/part-100000 d/sub/z.csv",
		"**/*.csv": "d/sub/z.csv d2/a.csv", "d?/a.csv": "d2/a.csv", "[x]": "[x]", "d/_*": "d/_x", "none": "", "*.none": "",
	} {
		files, err := f.fsys.Expand(t.Context(), f.url(pattern))
		var got []string
		for _, file := range files {
			got = append(got, strings.TrimPrefix(file.Name(), storage.Display(f.url(""))))
		}
		if strings.Join(got, " ") != want || errors.Is(err, fs.ErrNotExist) != (want == "") {
			t.Errorf("%s: got %q, %v", pattern, got, err)
		}
	}
}

func TestRangedReadsArePinned(t *testing.T) {
	f := setUp(t)
	f.put("d/a", []byte("0123456789"))
	files, err := f.fsys.Expand(t.Context(), f.url("d"))
	f.must(err)
	r, err := f.fsys.OpenAt(t.Context(), files[0])
	f.must(err)
	defer r.Close()
	p := make([]byte, 5)
	if n, err := r.ReadAt(p, 7); string(p[:n]) != "789" || !errors.Is(err, io.EOF) {
		t.Errorf("got %q, %v", p[:n], err)
	}
	f.put("d/a", []byte("abcdefghij"))
	if _, err := r.ReadAt(p, 0); !errors.Is(err, storage.ErrChanged) {
		t.Errorf("got %v", err)
	}
}

func TestErrorsGiveTheCauseAndNoSecret(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
		w.WriteHeader(map[string]int{"/b/denied": 403, "/b/moved": 301, "/b/down": 501}[r.URL.Path])
	}))
	defer server.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ENDPOINT_URL_S3": server.URL, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "SECRET-ID", "AWS_SECRET_ACCESS_KEY": "SECRET-KEY",
	} {
		t.Setenv(name, value)
	}
	fsys := &storage.FS{Remotes: map[string]storage.Remote{"s3": New()}}
	for url, want := range map[string]string{
		"s3://b/denied?kmskeyid=SECRET": "permission denied",
		"s3://b/moved":                  "set AWS_REGION to eu-west-3",
		"s3://b/down":                   storage.ErrUnavailable.Error(),
		"s3://b/k?token=SECRET":         `unknown query parameter "token"`,
		"s3://b/k?role=SECRET":          "invalid value for role",
		"s3://id:SECRET/SECRET@b/k":     "a login does not belong",
	} {
		_, err := fsys.Expand(t.Context(), url)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
