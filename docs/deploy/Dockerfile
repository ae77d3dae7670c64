# An example that has not been built or run. From the repository's root:
#   docker build -f docs/deploy/Dockerfile -t mcpctl .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY pkg pkg
RUN CGO_ENABLED=0 go build -trimpath -o /mcpctl ./cmd/mcpctl

# Node is here for the example's local server. Install yours at build time,
# so that a start downloads nothing. tini collects the processes that they orphan.
FROM node:24-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates tini \
    && rm -rf /var/lib/apt/lists/* \
    && npm install --global @modelcontextprotocol/server-memory@2026.8.31 \
    && install -d -o 1000 -g 1000 /data
COPY --from=build /mcpctl /usr/local/bin/mcpctl
COPY docs/deploy/config.toml /etc/mcpctl/config.toml
ENV MCPCTL_CONFIG=/etc/mcpctl/config.toml MCPCTL_HOME=/data
USER 1000:1000
WORKDIR /data
EXPOSE 8080
ENTRYPOINT ["tini", "--", "mcpctl"]
CMD ["serve", "--http", "0.0.0.0:8080", "--strict"]
