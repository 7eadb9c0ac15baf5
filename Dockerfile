# The compiler runs on the builder's own processor, so an image for the other one needs no emulation.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags '-s -w' -o /rootfs/simrun ./cmd/simrun \
    && mkdir -m 1777 /rootfs/tmp /rootfs/cache \
    && install -D /etc/ssl/certs/ca-certificates.crt /rootfs/etc/ssl/certs/ca-certificates.crt

FROM scratch
COPY --from=build /rootfs /
# --image keeps its cache under the home folder. To keep it longer, mount /cache and name it in XDG_CACHE_HOME.
ENV HOME=/tmp
WORKDIR /tmp
USER 65532:65532
ENTRYPOINT ["/simrun"]
