package aws

import (
	"strconv"
	"time"

	"github.com/simrun/simrun/internal/gateway"
)

// assumeRole grants any role. No signature is ever checked.
func (c *backend) assumeRole(q query, call *gateway.Call) {
	call.Summary, call.Incidental = q.Get("RoleArn"), true
	call.Apply = func() gateway.Response {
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
			credentials{AccessKeyID, SecretAccessKey, "session", timestamp(c.world, c.world.Now()+life)},
		})
	}
}
