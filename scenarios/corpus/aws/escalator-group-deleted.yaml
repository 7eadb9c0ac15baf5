description: >
  One of two Auto Scaling groups is deleted. From its next start on, Escalator exits each time, so the other group
  is no longer scaled. It checks for that on purpose.
tags: [documented]
cloud: aws
duration: 15m
groups:
  - {name: retired, size: 1, min: 1}
  - {name: builds, size: 1, min: 1}
autoscaler: {kind: escalator}
timeline:
  - at: 1m
    deleteGroup: {group: retired}
  - at: 5m
    restart: {}
known:
  - autoscaler: escalator
    seenOn: [1.16.2]
    violates: [no-crash]
    why: NewController in pkg/controller/controller.go fails if the cloud lacks any one of its groups
