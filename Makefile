PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

# DATA is a folder of retrieval sets, which are not committed; docs/performance.md says what they hold.
SETS = $(if $(DATA),$(dir $(wildcard $(DATA)/*/queries.jsonl)))
PEER := .bench/peer/bin/ctxmem

CLIENTS := .venv/clients
CLIENT_VERSIONS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
	@github/copilot@1.0.102 opencode-ai@1.19.5

.PHONY: demo test clients lint docs wheel bench

demo: $(READY)
	$(BIN)/python fixtures/demo.py

# Without bytecode, each of the processes that the tests start would compile mem anew.
test: $(READY)
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -n 2 --dist worksteal -q

# The real clients run one at a time, in a network namespace that has only the loopback interface.
clients: $(READY) $(CLIENTS)/.ready
	CLIENTS_FOLDER=$(abspath $(CLIENTS)) PYTHONDONTWRITEBYTECODE= unshare --map-root-user --net \
		sh -c 'ip link set lo up && $(BIN)/python -m pytest -q tests/clients/test_real_clients.py'

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python docs/generate.py

wheel: $(READY)
	rm -rf dist
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .
	$(BIN)/python tests/installed.py dist/*.whl

bench: export PYTHONDONTWRITEBYTECODE =
bench: $(READY) $(PEER)
	@test -n "$(SETS)" || { echo "Give DATA=FOLDER, with a subfolder for each retrieval set; see docs/performance.md." >&2; exit 2; }
	$(BIN)/python benchmarks/recall.py $(SETS)
	$(BIN)/python benchmarks/speed.py $(lastword $(sort $(SETS)))

$(PEER):
	$(PYTHON) -m venv .bench/peer
	.bench/peer/bin/python -m pip install --quiet 'ctxmem[mcp]==2.2.0'

$(CLIENTS)/.ready: Makefile | $(READY)
	npm install --prefix $(CLIENTS) --ignore-scripts --no-audit --no-fund --save-exact $(CLIENT_VERSIONS)
	touch $@

$(READY): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
