PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

$(BIN)/justlearned: setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	@touch $@

lint: $(BIN)/justlearned
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(BIN)/pytest
