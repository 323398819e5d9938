package probe

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/disparity/disparity/probe/hub"
)

const (
	defaultHubRetryFor = 10 * time.Second
	askHubEvery        = time.Second
)

func (c Config) hub() hub.Client {
	return hub.Client{Address: c.Hub, Token: c.HubToken, RetryFor: cmp.Or(c.HubRetryFor, defaultHubRetryFor)}
}

// awaitHubTimeSource asks until the hub names its time source, and returns "" if ctx ends
// first. It warns of a wrong token now, so that the tester need not find out after the match.
func (c Config) awaitHubTimeSource(ctx context.Context) string {
	for first := true; ; first = false {
		source, err := c.hub().TimeSource(ctx)
		if err != nil && ctx.Err() == nil && (first || source != "") {
			c.Warn(fmt.Errorf("%w; logging goes on", err))
		}
		if source != "" {
			return source
		}
		select {
		case <-ctx.Done():
			return ""
		case <-time.After(askHubEvery):
		}
	}
}

func (c Config) deliver() error {
	if _, err := c.hub().Upload(context.Background(), c.Path); err != nil {
		return fmt.Errorf("%s is kept here but was not delivered, so send it with `disparity upload`: %w", c.Path, err)
	}
	return nil
}
