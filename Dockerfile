# Interlock listens on loopback only, so the container needs the host's network:
#   docker run --network host -v interlock:/data interlock
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /interlock ./cmd/interlock && mkdir /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /interlock /interlock
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV HOME=/data/home INTERLOCK_DATA=/data/interlock
VOLUME /data
ENTRYPOINT ["/interlock"]
CMD ["serve", "--no-browser"]
