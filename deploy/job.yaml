# Explores in four shards. Each pod takes its --shard-index from JOB_COMPLETION_INDEX.
# Set the image, and make a ReadWriteMany claim called simrun-results. It explores Escalator until you
# give it --image. Afterwards, run: simrun merge /results/shard-* --out /results/merged. See docs/ci.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: simrun-explore
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 1
  podFailurePolicy:
    rules:
      # A finding, bad input or a harness error would only come again. The other shards go on.
      - action: FailIndex
        onExitCodes: {operator: In, values: [1, 2, 3]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: simrun
          image: simrun:latest
          args:
            - explore
            # For another autoscaler, put --image=REF in its place.
            - --autoscaler=escalator
            - --runs=2000
            - --jobs=2
            - --shard-count=4
            - --out=/results/shard-$(SHARD)
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: results, mountPath: /results}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: simrun-results}
        - name: tmp
          emptyDir: {}
