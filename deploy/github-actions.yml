# Runs the scenarios in scenarios/ in four shards, and joins the results. Copy it to .github/workflows/,
# and set two variables: SIMRUN_REPOSITORY, the OWNER/NAME of your clone of simrun, and
# AUTOSCALER_IMAGE, the image of the autoscaler that you deploy. See docs/ci.md.
name: simrun
on: [pull_request]
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.SIMRUN_REPOSITORY }}
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: make build
      - uses: actions/upload-artifact@v4
        with: {name: simrun, path: bin/simrun}

  shard:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        index: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: simrun, path: bin}
      - run: chmod +x bin/simrun
      - run: >-
          bin/simrun scenarios --image "$AUTOSCALER_IMAGE" --fail-on skipped
          --shard-count 4 --shard-index ${{ matrix.index }} --format github --out out
        env:
          AUTOSCALER_IMAGE: ${{ vars.AUTOSCALER_IMAGE }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.index }}
          path: out

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
      - run: chmod +x simrun/simrun
      - run: simrun/simrun merge shard-* --fail-on skipped --out merged
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: report, path: merged}
