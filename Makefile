PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check docs test-lowest
demo: .venv/installed
	$(BIN)/unfool demo

test: .venv/installed
	$(BIN)/pytest -q -n auto

# The same tests with the oldest version of each dependency that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	.venv-lowest/bin/pip install -q uv
	.venv-lowest/bin/uv pip install -q --python .venv-lowest --resolution lowest-direct -e ".[dev]"
	.venv-lowest/bin/pytest -q -n auto

check: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Any warning, such as a broken link or anchor, fails the build.
docs: .venv/installed
	rm -rf site
	$(BIN)/sphinx-build -q -W --keep-going docs site
	@echo "Open site/index.html"

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e ".[dev]"
	$(BIN)/python -m compileall -q src
	touch $@
