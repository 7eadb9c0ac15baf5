package aws

import (
	"strconv"
	"time"

	"github.com/simrun/simrun/internal/site"
	"github.com/simrun/simrun/internal/wire"
)

// assumeRole grants any role. No signature is ever checked.
func (c *cloud) assumeRole(q query, call *wire.Call) {
	call.Summary, call.Incidental = q.Get("RoleArn"), true
	call.Apply = func() wire.Response {
		life := time.Hour
		if seconds, err := strconv.ParseInt(q.Get("DurationSeconds"), 10, 32); err == nil {
			life = time.Duration(seconds) * time.Second
		}
		type credentials struct {
			AccessKeyID     string `xml:"AccessKeyId"`
			SecretAccessKey string
			SessionToken    string
			Expiration      string
		}
		return reply(q, &struct{ Credentials credentials }{
			credentials{site.AWSAccessKey, site.AWSSecretKey, "session", timestamp(c.world.Now() + life)},
		})
	}
}
