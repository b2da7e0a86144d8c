PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
ARGS ?= experiment=four_rooms

.PHONY: run test test-slow lint reproduce benchmark

run: $(VENV)/.installed
	$(BIN)/hrl $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto -m "not (slow or process)"

test-slow: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto -m "slow or process"

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reproduce: $(VENV)/.installed
	$(BIN)/python -m experiments.reproduce

benchmark: $(VENV)/.installed-benchmarks
	$(BIN)/python -m experiments.benchmarks

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

# OpenSpiel, a rival in the benchmarks, is built from source, and would look only for clang++.
$(VENV)/.installed-%: $(VENV)/.installed
	CXX="$(CXX)" $(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
