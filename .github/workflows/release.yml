# Publishes a tag's archives, and its image if the variable IMAGE says where, as in registry.example.com/team/simrun.
# The secrets REGISTRY_USER and REGISTRY_PASSWORD log in there. Without them the workflow's own token does.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  image:
    if: vars.IMAGE != ''
    runs-on: ubuntu-latest
    permissions:
      contents: read
      packages: write
    env:
      IMAGE: ${{ vars.IMAGE }}
    steps:
      - uses: actions/checkout@v4
        with:
          # The checkout goes into the build, which takes the version from it.
          persist-credentials: false
      - run: printf %s "$PASSWORD" | docker login "${IMAGE%%/*}" --username "$NAME" --password-stdin
        env:
          NAME: ${{ secrets.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
      - run: docker buildx create --use
      - run: docker buildx build --platform linux/amd64,linux/arm64 --tag "$IMAGE:$GITHUB_REF_NAME" --push .

  # The archives name the image, so they wait for it.
  archives:
    needs: image
    if: ${{ !cancelled() && needs.image.result != 'failure' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false
      - run: make dist VERSION="$GITHUB_REF_NAME" PUBLISHED_IMAGE="${IMAGE:+$IMAGE:$GITHUB_REF_NAME}"
        env:
          IMAGE: ${{ vars.IMAGE }}
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*.tar.gz dist/SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
