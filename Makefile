PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check
demo: .venv/installed
	$(BIN)/unfool demo

test: .venv/installed
	$(BIN)/pytest -q -n auto

check: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e ".[dev]"
	$(BIN)/python -m compileall -q src
	touch $@
