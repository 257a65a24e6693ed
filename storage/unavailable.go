package storage

import "errors"

// ErrUnavailable is matched by a remote store's error that another try might not meet, such as a broken
// connection or a busy server.
var ErrUnavailable = errors.New("the store is unavailable")
