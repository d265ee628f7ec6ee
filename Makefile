PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

# DATA is a folder of retrieval sets, which are not committed; docs/performance.md says what they hold.
SETS = $(if $(DATA),$(dir $(wildcard $(DATA)/*/queries.jsonl)))
PEER := .bench/peer/bin/ctxmem

.PHONY: demo test lint docs wheel bench

demo: $(READY)
	$(BIN)/python fixtures/demo.py

# Without bytecode, each of the processes that the tests start would compile mem anew.
test: $(READY)
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -n 2 --dist worksteal -q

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

$(READY): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
