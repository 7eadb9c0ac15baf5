package aws

import (
	"cmp"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

// queue is the one that EventBridge sends EC2's events to, under whatever name it is asked for.
type queue struct {
	messages []*message
	// wake ends the wait of a poll that found nothing. It may be nil.
	wake func()
}

type message struct {
	ID            string `json:"MessageId"`
	ReceiptHandle string
	Body          string
	MD5OfBody     string

	sent, visible time.Duration
}

const (
	ec2Source        = "aws.ec2"
	stateChangeEvent = "EC2 Instance State-change Notification"
	// retention is that of the queue in Karpenter's own template.
	retention = 5 * time.Minute
)

// event is one of EventBridge's.
type event struct {
	Version string `json:"version"`
	ID      string `json:"id"`
	Source  string `json:"source"`
	Type    string `json:"detail-type"`
	Time    string `json:"time"`
	Detail  detail `json:"detail"`
}

type detail struct {
	InstanceID string `json:"instance-id,omitempty"`
	State      string `json:"state,omitempty"`
	Action     string `json:"instance-action,omitempty"`

	// The rest is for AWS Health.
	Service  string   `json:"service,omitempty"`
	Code     string   `json:"eventTypeCode,omitempty"`
	Category string   `json:"eventTypeCategory,omitempty"`
	Entities []entity `json:"affectedEntities,omitempty"`
}

type entity struct {
	Value string `json:"entityValue"`
}

// ScheduleRetirement implements cloud.Notifier.
func (c *backend) ScheduleRetirement(s *world.Server, at time.Duration) {
	c.instances[s.ID].retires = at
	c.announce("aws.health", "AWS Health Event", detail{
		Service: "EC2", Code: "AWS_EC2_INSTANCE_RETIREMENT_SCHEDULED", Category: "scheduledChange",
		Entities: []entity{{s.ID}},
	})
}

// RecommendRebalance implements cloud.Notifier.
func (c *backend) RecommendRebalance(s *world.Server) {
	c.announce(ec2Source, "EC2 Instance Rebalance Recommendation", detail{InstanceID: s.ID})
	if i := c.instances[s.ID]; i.group != nil {
		c.world.As(world.Cause{}, func() { i.group.replaceEarly(i) })
	}
}

func (c *backend) announce(source, eventType string, d detail) {
	w, q, id := c.world, &c.interruptions, c.newID("event")
	body, _ := json.Marshal(event{"0", id, source, eventType, timestamp(w, w.Now()), d}) // It holds only text.
	q.forget(w.Now())
	q.messages = append(q.messages, &message{
		ID: id, ReceiptHandle: id, Body: string(body), MD5OfBody: fmt.Sprintf("%x", md5.Sum(body)), sent: w.Now(),
	})
	if q.wake != nil {
		w.As(world.Cause{}, func() { w.After(0, q.wake) })
	}
}

func (q *queue) forget(now time.Duration) {
	q.messages = slices.DeleteFunc(q.messages, func(m *message) bool { return now-m.sent > retention })
}

// take returns the visible messages, and hides them for a while.
func (q *queue) take(in jsonRequest, now time.Duration) (taken []*message) {
	q.forget(now)
	for _, m := range q.messages {
		if m.visible <= now && len(taken) < max(in.MaxNumberOfMessages, 1) {
			m.visible = now + time.Duration(cmp.Or(in.VisibilityTimeout, 30))*time.Second
			taken = append(taken, m)
		}
	}
	return taken
}

func (c *backend) getQueueURL(q query, call *gateway.Call) {
	call.Apply = func() gateway.Response {
		return rest.JSON(http.StatusOK, struct {
			URL string `json:"QueueUrl"`
		}{"https://sqs." + Region + ".amazonaws.com/" + accountID + "/" + q.json.QueueName})
	}
}

func (c *backend) receiveMessage(q query, call *gateway.Call) {
	w, queue := c.world, &c.interruptions
	call.Incidental = true
	call.Apply = func() gateway.Response {
		return gateway.Response{Status: http.StatusOK, Later: func(reply func(gateway.Response)) {
			until, done := w.Now()+time.Duration(q.json.WaitTimeSeconds)*time.Second, false
			queue.wake = func() {
				if done {
					return
				}
				if taken := queue.take(q.json, w.Now()); len(taken) > 0 || w.Now() >= until {
					done = true
					reply(rest.JSON(http.StatusOK, struct{ Messages []*message }{taken}))
				}
			}
			w.After(until-w.Now(), queue.wake)
			for _, m := range queue.messages {
				if w.Now() < m.visible && m.visible < until {
					w.After(m.visible-w.Now(), queue.wake)
				}
			}
			queue.wake()
		}}
	}
}

func (c *backend) deleteMessage(q query, call *gateway.Call) {
	queue := &c.interruptions
	call.Incidental, call.Advisory = true, true
	call.Apply = func() gateway.Response {
		queue.messages = slices.DeleteFunc(
			queue.messages,
			func(m *message) bool { return m.ReceiptHandle == q.json.ReceiptHandle },
		)
		return rest.JSON(http.StatusOK, struct{}{})
	}
}
