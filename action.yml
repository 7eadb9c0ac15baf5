name: simrun gate
description: Fails a pull request that lets an ordinary disaster hurt a cluster. See docs/ci.md.
inputs:
  scenario:
    description: The path of the cluster's scenario, in the checked-out repository.
    required: true
  image:
    description: The image of the autoscaler that you deploy.
    required: false
  binary:
    description: The autoscaler's executable, in place of an image.
    required: false
  limits:
    description: How far figures may move, as in cost=+10%,evictions=+5.
    required: false
  base:
    description: The commit to compare with.
    required: false
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
runs:
  using: composite
  steps:
    - uses: actions/checkout@v4
      with:
        ref: ${{ inputs.base }}
        path: .simrun-base
        persist-credentials: false
    - id: source
      shell: sh
      run: echo "sum=$(find . -type f \( -name '*.go' -o -name go.sum \) | sort | xargs cat | sha256sum | cut -c1-32)" >> "$GITHUB_OUTPUT"
      working-directory: ${{ github.action_path }}
    - id: built
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/simrun
        key: simrun-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.sum }}
    - if: steps.built.outputs.cache-hit != 'true'
      uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false
    - if: steps.built.outputs.cache-hit != 'true'
      shell: sh
      run: go build -o "$RUNNER_TEMP/simrun" ./cmd/simrun
      working-directory: ${{ github.action_path }}
    - if: steps.built.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/simrun
        key: ${{ steps.built.outputs.cache-primary-key }}
    - shell: sh
      run: >-
        "$SIMRUN" gate ".simrun-base/$SCENARIO" "./$SCENARIO" ${IMAGE:+--image "$IMAGE"} ${BINARY:+--binary "$BINARY"}
        --limit "$LIMITS" --summary "$GITHUB_STEP_SUMMARY" --out simrun-gate
      env:
        SIMRUN: ${{ runner.temp }}/simrun
        SCENARIO: ${{ inputs.scenario }}
        IMAGE: ${{ inputs.image }}
        BINARY: ${{ inputs.binary }}
        LIMITS: ${{ inputs.limits }}
