# RACE=1 adds the race detector, which needs a C compiler.
LINT_VERSION := v2.15.0
LINT := bin/golangci-lint-$(LINT_VERSION)
PACKAGES := node_modules/.package-lock.json

.PHONY: build test lint generate

build:
	go build -o bin/toolwell ./cmd/toolwell

# The end-to-end tests build the binary themselves, which Go's test cache cannot see.
test: $(if $(shell command -v npm),$(PACKAGES))
	@command -v npm >/dev/null || echo "Node is not installed, so the tests that need it are skipped."
	go test $(if $(RACE),-race) -count=1 -parallel=4 -timeout=20m ./...

lint: $(LINT) $(PACKAGES)
	$(LINT) run ./...
	npx biome ci
	npx tsc -p internal/guard/sandbox/js
	npx tsc -p web

generate: $(PACKAGES)
	go generate ./...

$(PACKAGES): package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund --loglevel=error

$(LINT):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv bin/golangci-lint $@
