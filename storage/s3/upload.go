package s3

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/encoding/httpbinding"
	"golang.org/x/sync/errgroup"

	"github.com/cleave/cleave/internal/fault"
	"github.com/cleave/cleave/storage"
)

const (
	// S3 takes 10,000 chunks of at least 5 MiB. Doubling them every 1,000 reaches 4.8 TiB.
	firstChunkSize = 5 << 20
	chunksPerSize  = 1000
	chunksInFlight = 2
	abortTimeout   = 10 * time.Second
)

// A multipart is an object that is sent in chunks, a few at a time.
type multipart struct {
	*bucket
	key, id *string
	chunks  []*types.CompletedPart
	senders *errgroup.Group
	sending context.Context // ends, with the cause, when a chunk fails
	stop    context.CancelFunc
}

func (b *bucket) startMultipart(ctx context.Context, key string, checksum types.ChecksumAlgorithm) (*multipart, error) {
	out, err := b.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket: b.name, Key: &key, ChecksumAlgorithm: checksum, ServerSideEncryption: b.encryption, SSEKMSKeyId: b.kmsKey,
	})
	if err != nil {
		return nil, b.explain(err)
	}
	m := &multipart{bucket: b, key: &key, id: out.UploadId}
	ctx, m.stop = context.WithCancel(ctx)
	m.senders, m.sending = errgroup.WithContext(ctx)
	m.senders.SetLimit(chunksInFlight)
	return m, nil
}

// add runs send for the next chunk, once there is room for it.
func (m *multipart) add(send func(chunk *types.CompletedPart) error) {
	chunk := &types.CompletedPart{PartNumber: new(int32(len(m.chunks) + 1))}
	m.chunks = append(m.chunks, chunk)
	m.senders.Go(func() error { return m.explain(send(chunk)) })
}

func (m *multipart) complete(ctx context.Context, ifNoneMatch *string) error {
	defer m.stop()
	err := m.senders.Wait()
	if err == nil {
		var all types.CompletedMultipartUpload
		for _, chunk := range m.chunks {
			all.Parts = append(all.Parts, *chunk)
		}
		_, err = m.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: m.name, Key: m.key, UploadId: m.id, MultipartUpload: &all, IfNoneMatch: ifNoneMatch,
		})
		err = m.explain(err)
	}
	if err != nil {
		m.discard(ctx)
	}
	return err
}

// discard removes the chunks, which would otherwise be stored and billed for ever, even if ctx has ended.
func (m *multipart) discard(ctx context.Context) {
	m.stop()
	_ = m.senders.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	_ = m.abort(ctx, m.key, m.id)
}

// An upload holds one chunk that is being filled, and those in flight. A small object is a single request.
type upload struct {
	*bucket
	ctx         context.Context
	key         string
	ifNoneMatch *string
	filling     []byte
	free        chan []byte
	multipart   *multipart
}

func (s *store) Put(ctx context.Context, at storage.URL, exclusive bool) (storage.Upload, error) {
	b, err := s.open(ctx, at)
	if err != nil {
		return nil, err
	}
	u := &upload{bucket: b, ctx: ctx, key: at.Key, free: make(chan []byte, chunksInFlight+1)}
	if exclusive {
		u.ifNoneMatch = new("*")
	}
	return u, nil
}

func (u *upload) Write(p []byte) (written int, err error) {
	if err := fault.Check(fault.Write); err != nil {
		return 0, err
	}
	for written < len(p) && err == nil {
		size := firstChunkSize
		if u.multipart != nil {
			size <<= len(u.multipart.chunks) / chunksPerSize
		}
		n := min(len(p)-written, size-len(u.filling))
		if need := len(u.filling) + n; need > cap(u.filling) && need > firstChunkSize/8 {
			u.filling = append(make([]byte, 0, size), u.filling...)
		}
		u.filling = append(u.filling, p[written:written+n]...)
		if written += n; len(u.filling) == size {
			err = u.sendChunk()
		}
	}
	return written, err
}

func (u *upload) sendChunk() (err error) {
	var checksum types.ChecksumAlgorithm
	if u.client.Options().RequestChecksumCalculation == aws.RequestChecksumCalculationWhenSupported {
		checksum = types.ChecksumAlgorithmCrc32
	}
	if u.multipart == nil {
		if u.multipart, err = u.startMultipart(u.ctx, u.key, checksum); err != nil {
			return err
		}
	}
	m, data := u.multipart, u.filling
	m.add(func(chunk *types.CompletedPart) error {
		out, err := m.client.UploadPart(m.sending, &s3.UploadPartInput{
			Bucket: m.name, Key: m.key, UploadId: m.id, PartNumber: chunk.PartNumber, Body: bytes.NewReader(data), ChecksumAlgorithm: checksum,
		})
		if err == nil {
			chunk.ETag, chunk.ChecksumCRC32 = out.ETag, out.ChecksumCRC32
			u.free <- data[:0]
		}
		return err
	})
	select {
	case u.filling = <-u.free:
	default:
		u.filling = nil
	}
	return context.Cause(m.sending)
}

func (u *upload) Commit() error {
	err := fault.Check(fault.Sync)
	if err == nil && u.multipart != nil && len(u.filling) > 0 {
		err = u.sendChunk()
	}
	switch {
	case err != nil:
		u.Abort()
	case u.multipart != nil:
		err = u.multipart.complete(u.ctx, u.ifNoneMatch)
	default:
		_, err = u.client.PutObject(u.ctx, &s3.PutObjectInput{
			Bucket: u.name, Key: &u.key, Body: bytes.NewReader(u.filling), IfNoneMatch: u.ifNoneMatch,
			ServerSideEncryption: u.encryption, SSEKMSKeyId: u.kmsKey,
		})
		err = u.explain(err)
	}
	if errors.Is(err, errCondition) {
		return fs.ErrExist
	}
	return err
}

func (u *upload) Abort() {
	if u.multipart != nil {
		u.multipart.discard(u.ctx)
	}
}

func (s *store) Copy(ctx context.Context, from storage.URL, size int64, toKey string) error {
	b, err := s.open(ctx, from)
	if err != nil {
		return err
	}
	if err := fault.Check(fault.Rename); err != nil {
		return err
	}
	source := new(httpbinding.EscapePath(from.Bucket+"/"+from.Key, false))
	if size <= s.copySize {
		_, err := b.client.CopyObject(ctx, &s3.CopyObjectInput{
			Bucket: b.name, Key: &toKey, CopySource: source, ServerSideEncryption: b.encryption, SSEKMSKeyId: b.kmsKey,
		})
		return b.explain(err)
	}
	m, err := b.startMultipart(ctx, toKey, "")
	if err != nil {
		return err
	}
	for offset := int64(0); offset < size; offset += s.copySize {
		span := byteRange(offset, min(s.copySize, size-offset))
		m.add(func(chunk *types.CompletedPart) error {
			out, err := b.client.UploadPartCopy(m.sending, &s3.UploadPartCopyInput{
				Bucket: b.name, Key: m.key, UploadId: m.id, PartNumber: chunk.PartNumber, CopySource: source, CopySourceRange: span,
			})
			if err == nil && out.CopyPartResult != nil {
				chunk.ETag = out.CopyPartResult.ETag
			}
			return err
		})
	}
	return m.complete(ctx, nil)
}
