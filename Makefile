# The releases that the tests compare with are pinned in internal/lab/spark.go.
DEMO_SPARK := 4.3.0
LINTER := 2.12.2

export CGO_ENABLED := 0

.PHONY: build demo test quick lint bench keys goldens

build:
	go build -o bin/ ./cmd/...

demo: build .tools/spark-$(DEMO_SPARK)/.complete
	SPARK_HOME="$(CURDIR)/.tools/spark-$(DEMO_SPARK)/pyspark" SPARK_LOCAL_IP=127.0.0.1 \
		bin/spark-submit --master 'local[2]' --conf spark.log.level=WARN examples/pi.py

.tools/spark-%/.complete:
	python3 -m pip install --quiet --no-deps --no-compile --upgrade --target $(@D) pyspark==$*
	touch $@

# Few packages run at once, since several start whole clusters.
test: build
	@rm -rf .tools/skipped
	go test -count 1 -p 2 -timeout 60m ./...
	@cat .tools/skipped/* 2>/dev/null || true

# The tests that need neither Spark nor Java.
quick:
	go test -short ./...

# A cache shared between checkouts replays findings with the paths of another,
# and fails once that one is gone.
lint: .tools/golangci-lint-$(LINTER)/bin/golangci-lint
	go vet ./...
	GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/lint-cache" $< run

.tools/golangci-lint-%/bin/golangci-lint:
	micromamba create --quiet --yes --prefix "$(CURDIR)/.tools/golangci-lint-$*" --channel conda-forge golangci-lint=$*

# Nothing else should run meanwhile. BENCH narrows it: make bench BENCH=REST
BENCH := .
bench: build
	go test ./bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 90m -chart "$(CURDIR)/bin/speed.svg"

keys:
	go test ./conformance/launch -run KeyList -write-keys

goldens:
	go test ./conformance/launch -run Goldens -write-goldens
