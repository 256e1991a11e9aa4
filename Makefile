PYTHON ?= python3
BIN := .venv/bin
SYNC := $(BIN)/uv sync --quiet --frozen --inexact --python $(BIN)/python

.PHONY: demo test lint

demo: .venv/runs
	$(BIN)/passerby demo

test: .venv/develops
	$(BIN)/pytest $(PYTEST_ARGS)

lint: .venv/develops
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/runs: pyproject.toml uv.lock | $(BIN)/uv
	$(SYNC) --no-dev
	@touch $@

.venv/develops: pyproject.toml uv.lock | $(BIN)/uv
	$(SYNC)
	@touch $@ .venv/runs
