# The Kubeflow Spark operator's image, with Firesteel installed in its Spark.
# Build it from the top of the checkout, and name the image that your chart runs now:
#
#   docker build -f examples/docker/operator.Dockerfile --build-arg OPERATOR_IMAGE=IMAGE -t spark-operator-firesteel .

ARG OPERATOR_IMAGE

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /out/ ./cmd/spark-submit

FROM ${OPERATOR_IMAGE}
USER root
# This puts a copy of the program in place of $SPARK_HOME/bin/spark-class.
RUN --mount=from=build,source=/out,target=/firesteel /firesteel/spark-submit --install
USER 185:185
