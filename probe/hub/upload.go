package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second
)

// Upload sends the log at path, and returns once the hub has it on disk. The file is
// only read. Failures that may pass are tried again, for as long as RetryFor says.
func (c Client) Upload(ctx context.Context, path string) (Receipt, error) {
	var giveUp time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		receipt, err := c.uploadOnce(ctx, path)
		if giveUp.IsZero() {
			giveUp = time.Now().Add(c.RetryFor)
		}
		if err == nil || !mayPass(err) || !time.Now().Before(giveUp) {
			return receipt, err
		}
		if c.Retrying != nil {
			c.Retrying(err)
		}
		select {
		case <-ctx.Done():
			return Receipt{}, ctx.Err()
		case <-time.After(min(pause, time.Until(giveUp))):
		}
	}
}

// mayPass reports whether the same upload could succeed with nobody's help.
func mayPass(err error) bool {
	if refused := (*refusal)(nil); errors.As(err, &refused) {
		return refused.status == http.StatusInternalServerError || refused.status == http.StatusUnprocessableEntity
	}
	return errors.As(err, new(silence))
}

func (c Client) uploadOnce(ctx context.Context, path string) (Receipt, error) {
	file, err := os.Open(path)
	if err != nil {
		return Receipt{}, err
	}
	defer func() { _ = file.Close() }() // it was only read
	info, err := file.Stat()
	if err != nil {
		return Receipt{}, err
	}
	if !info.Mode().IsRegular() {
		return Receipt{}, fmt.Errorf("%s is not a file", path)
	}
	// Both passes stop at this size, so that they agree on a log that is still growing.
	size := info.Size()
	checksum, err := checksumOf(io.NewSectionReader(file, 0, size))
	if err != nil {
		return Receipt{}, err
	}

	var receipt Receipt
	route := "/v1/logs/" + url.PathEscape(filepath.Base(path)) + "?sha256=" + checksum
	if _, err := c.call(ctx, request{http.MethodPut, route, io.NewSectionReader(file, 0, size), size}, &receipt); err != nil {
		return Receipt{}, err
	}
	if receipt.SHA256 != checksum {
		return Receipt{}, fmt.Errorf("hub %s did not confirm the checksum of %s", c.Address, path)
	}
	return receipt, nil
}
