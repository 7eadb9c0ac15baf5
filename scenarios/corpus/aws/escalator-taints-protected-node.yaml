description: >
  The oldest node may not be deleted. Escalator taints it all the same and counts it as leaving, so the idle group
  stays above its minimum for good. That is by design.
tags: [documented]
cloud: aws
duration: 80m
groups:
  - {name: builds, size: 2, min: 1}
autoscaler: {kind: escalator}
timeline:
  - at: 0s
    patch: {node: builds-0, merge: {metadata: {annotations: {atlassian.com/no-delete: "true"}}}}
known:
  - autoscaler: escalator
    seenOn: [1.16.2]
    violates: [no-surplus]
    why: taintOldestN in pkg/controller/scale_down.go does not ask safeFromDeletion
