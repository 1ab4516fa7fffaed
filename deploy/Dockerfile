# A static binary on an empty base, run by a user who is not root. From the root of the module:
#
#   docker build -f deploy/Dockerfile -t worldmesh:dev .
#
# For a game of your own, copy this file and name its main package: --build-arg PACKAGE=.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY . .
ARG PACKAGE=./cmd/worldmesh
ARG TARGETOS TARGETARCH
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /out/worldmesh "$PACKAGE" && \
    mkdir /out/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/worldmesh /usr/local/bin/worldmesh
# The embedded storage goes under the working directory.
COPY --from=build --chown=65532:65532 /out/data /data
WORKDIR /data
ENV PATH=/usr/local/bin
USER 65532:65532
EXPOSE 8080 7400
ENTRYPOINT ["worldmesh"]
