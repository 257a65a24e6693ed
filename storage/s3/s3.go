// Package s3 is the [storage.Remote] for s3:// URLs:
//
//	fsys := &storage.FS{Remotes: map[string]storage.Remote{"s3": s3.New()}}
//
// gocloud.dev turns the usual AWS settings and a URL's query into a client. Requests then go to that client
// directly, because gocloud's portable API can neither remove an aborted upload nor copy over 5 GiB.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob/s3blob"

	"github.com/cleave/cleave/storage"
)

// New returns a store that reads no settings and opens no connection until its first use.
func New() storage.Remote {
	return &store{buckets: map[storage.URL]*bucket{}, pageSize: 1000, copySize: 1 << 30}
}

type store struct {
	pageSize int32 // of a listing
	copySize int64 // the most that one request copies

	mu      sync.Mutex
	buckets map[storage.URL]*bucket // by URL without its key
}

type bucket struct {
	name       *string
	client     *s3.Client
	query      url.Values
	encryption types.ServerSideEncryption
	kmsKey     *string
}

func (s *store) open(ctx context.Context, at storage.URL) (*bucket, error) {
	at.Key = ""
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.buckets[at]; b != nil {
		return b, nil
	}
	query, err := url.ParseQuery(at.Query)
	if err != nil {
		return nil, errors.New("the URL's query is malformed")
	}
	b := &bucket{name: &at.Bucket, query: query}
	var opener s3blob.URLOpener
	opened, err := opener.OpenBucketURL(ctx, &url.URL{Scheme: s3blob.Scheme, Host: at.Bucket, RawQuery: at.Query})
	if err != nil {
		// The outer error repeats the whole URL.
		return nil, fmt.Errorf("the S3 settings are wrong: %s", b.redact(cmp.Or(errors.Unwrap(err), err).Error()))
	}
	defer opened.Close()
	if !opened.As(&b.client) {
		return nil, errors.New("gocloud.dev gave no S3 client")
	}
	b.client = s3.New(b.client.Options(), func(o *s3.Options) {
		o.Region = cmp.Or(o.Region, "us-east-1")
		o.Logger = logging.Nop{} // It would warn of every ranged read, which has no checksum.
		if !query.Has("use_path_style") && !query.Has("s3ForcePathStyle") {
			o.UsePathStyle = o.BaseEndpoint != nil || query.Has("endpoint")
		}
	})
	b.encryption = opener.Options.EncryptionType
	if opener.Options.KMSEncryptionID != "" {
		b.kmsKey = &opener.Options.KMSEncryptionID
	}
	s.buckets[at] = b
	return b, nil
}

func (s *store) Stat(ctx context.Context, at storage.URL) (storage.Object, error) {
	b, err := s.open(ctx, at)
	if err != nil {
		return storage.Object{}, err
	}
	head, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: b.name, Key: &at.Key})
	if err != nil {
		return storage.Object{}, b.explain(err)
	}
	return describe(&at.Key, head.ContentLength, head.ETag), nil
}

func describe(key *string, size *int64, etag *string) storage.Object {
	return storage.Object{Key: aws.ToString(key), Size: aws.ToInt64(size), Version: strings.Trim(aws.ToString(etag), `"`)}
}

func (s *store) List(ctx context.Context, prefix storage.URL) iter.Seq2[storage.Object, error] {
	return func(yield func(storage.Object, error) bool) {
		b, err := s.open(ctx, prefix)
		if err != nil {
			yield(storage.Object{}, err)
			return
		}
		pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: b.name, Prefix: &prefix.Key, MaxKeys: &s.pageSize})
		for pages.HasMorePages() {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield(storage.Object{}, b.explain(err))
				return
			}
			for _, object := range page.Contents {
				if !yield(describe(object.Key, object.Size, object.ETag), nil) {
					return
				}
			}
		}
	}
}

func (s *store) Get(ctx context.Context, at storage.URL, version string, offset, length int64) (io.ReadCloser, error) {
	b, err := s.open(ctx, at)
	if err != nil {
		return nil, err
	}
	in := &s3.GetObjectInput{Bucket: b.name, Key: &at.Key}
	switch {
	case length == 0: // HTTP has no empty range.
		return io.NopCloser(strings.NewReader("")), nil
	case length > 0:
		in.Range = byteRange(offset, length)
	case offset > 0:
		in.Range = new(fmt.Sprintf("bytes=%d-", offset))
	}
	if version != "" {
		in.IfMatch = new(`"` + version + `"`)
	}
	out, err := b.client.GetObject(ctx, in)
	if err = b.explain(err); errors.Is(err, errCondition) {
		return nil, fmt.Errorf("the object has %w", storage.ErrChanged)
	} else if err != nil {
		return nil, err
	}
	return body{out.Body, ctx}, nil
}

func byteRange(offset, length int64) *string {
	return new(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
}

// A body tells a broken connection from the end of the data.
type body struct {
	io.ReadCloser
	ctx context.Context
}

func (b body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // A failure that wraps io.EOF is not the end.
		err = cmp.Or(b.ctx.Err(), fmt.Errorf("%w: %w", storage.ErrUnavailable, err))
	}
	return n, err
}

func (s *store) Delete(ctx context.Context, at storage.URL) error {
	b, err := s.open(ctx, at)
	if err != nil {
		return err
	}
	_, err = b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: b.name, Key: &at.Key})
	return ignoreMissing(b.explain(err))
}

func (s *store) DeletePrefix(ctx context.Context, prefix storage.URL) error {
	b, err := s.open(ctx, prefix)
	if err != nil {
		return err
	}
	var objects []types.ObjectIdentifier
	for object, err := range s.List(ctx, prefix) {
		if err != nil {
			return err
		}
		objects = append(objects, types.ObjectIdentifier{Key: &object.Key})
	}
	for batch := range slices.Chunk(objects, int(s.pageSize)) {
		out, err := b.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: b.name, Delete: &types.Delete{Objects: batch, Quiet: new(true)}})
		if err != nil {
			return b.explain(err)
		}
		if len(out.Errors) > 0 {
			return fmt.Errorf("cannot delete %s: %s", aws.ToString(out.Errors[0].Key), aws.ToString(out.Errors[0].Message))
		}
	}
	return nil
}

func (s *store) AbortUploads(ctx context.Context, prefix storage.URL) error {
	b, err := s.open(ctx, prefix)
	if err != nil {
		return err
	}
	pages := s3.NewListMultipartUploadsPaginator(b.client, &s3.ListMultipartUploadsInput{Bucket: b.name, Prefix: &prefix.Key})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return b.explain(err)
		}
		for _, upload := range page.Uploads {
			if isFolder := prefix.Key == "" || strings.HasSuffix(prefix.Key, "/"); !isFolder && *upload.Key != prefix.Key {
				continue
			}
			if err := b.abort(ctx, upload.Key, upload.UploadId); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bucket) abort(ctx context.Context, key, id *string) error {
	_, err := b.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: b.name, Key: key, UploadId: id})
	return ignoreMissing(b.explain(err))
}
