# Run this file with "simrun FILE". That runs simrun's own reference autoscaler;
# add --binary or --image to run the cluster-autoscaler that you deploy.
description: Demand grows while the cloud has no servers to give, and later falls.
cloud: CLOUD
duration: 3h # of virtual time

groups:
  - name: workers
    size: 3 # nodes at time 0
    min: 1
    max: 10
    cpu: 4 # what each node has to allocate
    memory: 16Gi
    price: 0.19 # of one server for an hour

workloads:
  - name: web
    replicas: 6
    cpu: 1800m # what each pod requests
    memory: 2Gi
    minAvailable: 50% # a disruption budget

autoscaler:
  args: # cluster-autoscaler's flags, as in your Deployment
    - --scale-down-unneeded-time=10m

# What happens, and what goes wrong. "simrun list verbs" has every verb.
timeline:
  - at: 5m
    stockout: {group: workers, for: 20m}
  - at: 10m
    scaleWorkload: {name: web, replicas: 12}
  - at: 90m
    scaleWorkload: {name: web, replicas: 4}

# Every run is held to the guarantees of "simrun list invariants". These are your own, in CEL.
assert:
  - eventually: workloads.web.running == 12
  - finally: groups.workers.servers < 6
  - finally: podWait.longest < duration("1h")
