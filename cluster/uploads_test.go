package cluster_test

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/cleave/cleave/storage"
)

func (r *rig) s3Client() *s3.Client {
	settings, err := config.LoadDefaultConfig(r.Context())
	r.must(err)
	return s3.NewFromConfig(settings, func(options *s3.Options) { options.UsePathStyle = true })
}

// leaveUploadsOpen does what a worker that dies while it writes does, in the run's folder and at the output.
func (r *rig) leaveUploadsOpen() {
	for name := range r.contents(r.Store) {
		r.folder, _, _ = strings.Cut(name, "/")
	}
	for _, place := range []string{storage.Join(r.Store, r.folder+"/stage-1/0.data"), storage.Join(r.args.Output, "sorted/part-00000.txt")} {
		at, _ := storage.ParseURL(place)
		_, err := r.s3Client().CreateMultipartUpload(r.Context(), &s3.CreateMultipartUploadInput{Bucket: &at.Bucket, Key: &at.Key})
		r.must(err)
	}
	if open := r.openUploads(); len(open) < 2 {
		r.Fatalf("only %v are open", open)
	}
}

// openUploads returns the keys of the unfinished uploads under the store and the output.
func (r *rig) openUploads() (keys []string) {
	for _, place := range []string{r.Store, r.args.Output} {
		if at, _ := storage.ParseURL(place); at.Scheme == "s3" {
			listed, err := r.s3Client().ListMultipartUploads(r.Context(), &s3.ListMultipartUploadsInput{Bucket: &at.Bucket, Prefix: &at.Key})
			r.must(err)
			for _, upload := range listed.Uploads {
				keys = append(keys, *upload.Key)
			}
		}
	}
	return keys
}
