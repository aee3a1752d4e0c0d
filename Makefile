# `make help` lists the targets. Tools are pinned here and installed into .tools, outside go.mod.

TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(PATH)
export HOOKSEAL_BIN := $(CURDIR)/bin/hookseal

BUF         := github.com/bufbuild/buf/cmd/buf@v1.75.0
GOLANGCI    := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
GRPCURL     := github.com/fullstorydev/grpcurl/cmd/grpcurl@v1.9.4
GO_PLUGINS  := google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12 google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2 \
               github.com/planetscale/vtprotobuf/cmd/protoc-gen-go-vtproto@v0.6.1-0.20240319094008-0393e58bdf10
NODE_PLUGIN := ts-proto@2.23.11
PROTOC      := libprotobuf=4.25.3 libgrpc=1.62.2
VALKEY      := valkey-server=9.1.0

CONSOLE   := server/internal/transport/http/console/browsertest
CLIENTS   := python node ruby
GENERATED := gen/hookseal client/node/src/gen client/python/src/hookseal/v1/*_pb2* client/ruby/lib/hookseal/v1
# The tests mostly wait for real servers and clocks, so more packages than processors can run at once.
PACKAGES_AT_ONCE := $(shell expr 2 + $$(getconf _NPROCESSORS_ONLN))
# The race detector needs a C compiler, which CI must have.
RACE := $(if $(CI)$(filter 1,$(shell go env CGO_ENABLED)),-race)

install = for tool in $(1); do GOBIN="$(TOOLS)/bin" go install $$tool || exit; done
# .ci/need and .ci/conda exit with 1 when they have said that a suite is skipped.
optional = $(1) || [ $$? = 1 ]

.PHONY: test-console lint-console help build run test test-go $(CLIENTS:%=test-%) faults bench lint lint-go lint-api $(CLIENTS:%=lint-%) lint-bench generate

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-9s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/hookseal
	CGO_ENABLED=0 go build -o "$(HOOKSEAL_BIN)" ./cmd/hookseal

run: build ## Start the service on 127.0.0.1: gRPC on port 50051, ingress on 8400 and the console and JSON API on 8401
	"$(HOOKSEAL_BIN)" serve --ingress-listen "$${HOOKSEAL_INGRESS_LISTEN-127.0.0.1:8400}" --http-listen "$${HOOKSEAL_HTTP_LISTEN-127.0.0.1:8401}"

test: test-go test-console $(CLIENTS:%=test-%) ## Run every suite; test-go, test-console, test-python, test-node and test-ruby run one

test-go: build
	@$(call install,$(GRPCURL))
	@$(call optional,.ci/need "the Redis tests" redis-server redis-server)
	@$(call optional,.ci/need "the PostgreSQL tests" pg_ctlcluster postgresql)
	@$(call optional,PATH="$$PATH:/usr/sbin" .ci/need "the PgBouncer tests" pgbouncer pgbouncer)
	@$(call optional,.ci/need "the sync trace" strace strace)
	@$(call optional,.ci/need "the examples' tests" curl curl)
	@$(call optional,.ci/need "the examples' tests" openssl openssl)
	@$(call optional,.ci/conda "the Valkey tests" valkey-server $(VALKEY))
	@$(call optional,.ci/need "the alert rules' tests" promtool prometheus)
	@$(call optional,.ci/need "the proxy tests" nginx nginx-light)
	@$(call optional,.ci/need "the PHP example's test" php php-cli)
	@$(call optional,.ci/need "the completion tests" zsh zsh)
	@$(call optional,.ci/need "the completion tests" fish fish)
	go test $(RACE) -p $(PACKAGES_AT_ONCE) -timeout 30m ./...
	cd bench && go test $(RACE) ./...

test-console: build
	$(MAKE) -C $(CONSOLE) test

$(CLIENTS:%=test-%): test-%: build
	$(MAKE) -C client/$* test

bench: build ## Measure against other ways to do the job; ROWS=regexp chooses rows, and BENCHFLAGS=-h lists flags
	cd bench && go run . -hookseal "$(HOOKSEAL_BIN)" $(if $(value ROWS),-rows '$(value ROWS)') $(BENCHFLAGS)

faults: build ## Run the long fault tests, for about 15 minutes, or SCALE times that; some need root
	go test -v -count 1 -timeout 0 ./server/faults -long -scale $(or $(SCALE),1)

lint: lint-go lint-api lint-console $(CLIENTS:%=lint-%) lint-bench ## Run every linter and type checker

lint-go:
	@$(call install,$(GOLANGCI))
	golangci-lint run
	cd bench && golangci-lint run
	go mod tidy -diff

lint-api:
	@$(call install,$(BUF))
	buf lint
	buf format --diff --exit-code
	.ci/breaking

lint-console:
	$(MAKE) -C $(CONSOLE) lint

$(CLIENTS:%=lint-%): lint-%:
	$(MAKE) -C client/$* lint

# The clients' lint installs the tools that this uses.
lint-bench: $(CLIENTS:%=lint-%)
	$(MAKE) -C bench lint

generate: ## Renew the code generated from proto/; needs npm and micromamba
	@$(call install,$(BUF) $(GO_PLUGINS))
	npm install --silent --prefix "$(TOOLS)/node" $(NODE_PLUGIN)
	.ci/conda "code generation" protoc $(PROTOC)
	rm -rf $(GENERATED)
	export PATH="$(TOOLS)/protoc/bin:$(TOOLS)/node/node_modules/.bin:$$PATH"; \
		[ "$$(protoc --version)" = "libprotoc 25.3" ] && buf generate
	buf build --as-file-descriptor-set --exclude-imports -o gen/descriptors.binpb
