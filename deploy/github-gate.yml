# Fails a pull request that makes cluster.yaml less safe, or 10% dearer. Copy it to .github/workflows/,
# and set two variables: SIMRUN_REPOSITORY, the OWNER/NAME of your clone of simrun, and
# AUTOSCALER_IMAGE, the image of the autoscaler that you deploy. See docs/ci.md.
name: simrun gate
on: [pull_request]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.SIMRUN_REPOSITORY }}
          path: .simrun
      - uses: ./.simrun
        with:
          scenario: cluster.yaml
          image: ${{ vars.AUTOSCALER_IMAGE }}
          limits: cost=+10%
      - if: ${{ failure() }}
        uses: actions/upload-artifact@v4
        with: {name: drills, path: simrun-gate}
