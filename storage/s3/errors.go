package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/cleave/cleave/storage"
)

// errCondition says that an If-Match or If-None-Match did not hold.
var errCondition = errors.New("the object is not in the expected state")

// explain reduces an error of the SDK to its cause. The SDK's own text can hold URLs and access key IDs.
func (b *bucket) explain(err error) error {
	if err == nil {
		return nil
	}
	for _, ended := range []error{context.Canceled, context.DeadlineExceeded} {
		if _, cancelled := errors.AsType[*smithy.CanceledError](err); cancelled && errors.Is(err, ended) {
			return ended
		}
	}
	// The SDK gives this failure no type of its own.
	if _, unsigned := errors.AsType[*v4.SigningError](err); unsigned || strings.Contains(err.Error(), "get identity:") {
		return errors.New("no usable AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
	}
	if request, ok := errors.AsType[*url.Error](err); ok && request.Op != "parse" {
		return fmt.Errorf("%w: %w", storage.ErrUnavailable, request.Err)
	}
	response, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok {
		return errors.New(b.redact(cmp.Or(errors.Unwrap(err), err).Error()))
	}
	status := response.HTTPStatusCode()
	code := http.StatusText(status)
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		code = api.ErrorCode()
	}
	switch {
	case code == "NoSuchBucket":
		return errors.New("the bucket does not exist")
	case status == http.StatusNotFound:
		return fs.ErrNotExist
	case status == http.StatusPreconditionFailed:
		return errCondition
	case status == http.StatusForbidden, status == http.StatusUnauthorized:
		return fmt.Errorf("%w (%s); check the AWS credentials and the bucket's policy", fs.ErrPermission, code)
	case status == http.StatusMovedPermanently, code == "AuthorizationHeaderMalformed":
		return fmt.Errorf("the bucket is in another region; set AWS_REGION to %s", cmp.Or(response.Response.Header.Get("X-Amz-Bucket-Region"), "that one"))
	case status < 300, status >= 500, status == http.StatusTooManyRequests, code == "RequestTimeout", code == "ConditionalRequestConflict":
		return fmt.Errorf("%w (%d %s)", storage.ErrUnavailable, status, code)
	}
	return fmt.Errorf("the store refused the request (%d %s)", status, code)
}

// redact removes the values of the URL's query from a message.
func (b *bucket) redact(message string) string {
	const shortestSecret = 6 // Replacing a value such as "1" would only garble the message.
	for _, values := range b.query {
		for _, value := range values {
			if len(value) >= shortestSecret {
				message = strings.ReplaceAll(message, value, "...")
			}
		}
	}
	return message
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
