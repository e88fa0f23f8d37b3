PYTHON ?= python3
BIN := .venv/bin
BARKUP := $(BIN)/barkup
DEMO := build/demo
EDITOR_APP := examples/editor

.PHONY: demo editor test lint benchmarks clean

demo: .venv/study
	@rm -rf $(DEMO) && mkdir -p $(DEMO)
	@printf '\n== A reply is applied to a real document. Only these lines change:\n'
	$(BARKUP) apply corpus/documents/install-pump.dita corpus/patches/pump-reply.txt -o $(DEMO)/pump.dita
	@diff corpus/documents/install-pump.dita $(DEMO)/pump.dita; test $$? = 1
	@printf '\n== A broken patch is rejected whole, with its issues:\n'
	$(BARKUP) apply corpus/documents/brochure.json corpus/patches/brochure-broken.json --grammar page; test $$? = 1
	@printf '\n== Failures are seeded, and two controls answer them:\n'
	$(BARKUP) seed --grammar page --count 15 -o $(DEMO)/cases.jsonl
	$(BARKUP) study run feedback-arms --cases $(DEMO)/cases.jsonl --model control:oracle --model control:echo --out $(DEMO)/controls
	$(BARKUP) study report $(DEMO)/controls --html $(DEMO)/report.html

# For a real model: make editor ARGS="--model ollama:llama3.2"
editor: .venv/editor
	npm run --silent --prefix $(EDITOR_APP) build
	$(BIN)/python $(EDITOR_APP)/server.py $(ARGS)

test: .venv/dev
	$(BIN)/pytest --numprocesses auto

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict barkup
	$(BIN)/lint-imports --no-logo

benchmarks: .venv/dev
	for script in benchmarks/[a-z]*.py; do $(BIN)/python $$script || exit; done

clean:
	rm -rf .venv build dist

# Each of these stamps is named after the extra that it installs.
.venv/study .venv/dev .venv/models: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable ".[$(@F)]"
	@touch $@

.venv/editor: .venv/models $(EDITOR_APP)/requirements.txt $(EDITOR_APP)/package.json
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --requirement $(EDITOR_APP)/requirements.txt
	cd $(EDITOR_APP) && npm install --no-audit --no-fund
	@touch $@
