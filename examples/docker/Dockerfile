# An image that only submits: no Java, no Spark, no shell. It serves Kubernetes
# and a standalone master's REST gateway. Build it from the top of the checkout:
#
#   docker build -f examples/docker/Dockerfile --build-arg SPARK_VERSION=4.3.0 -t firesteel-submit .

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /image/bin/ ./cmd/spark-submit
# The release of Spark that the cluster runs.
ARG SPARK_VERSION=4.3.0
RUN mkdir /image/conf && echo "spark.firesteel.sparkVersion $SPARK_VERSION" > /image/conf/spark-defaults.conf

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /image /
ENV SPARK_CONF_DIR=/conf
USER 185
ENTRYPOINT ["/bin/spark-submit"]
