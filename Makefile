PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint docs oldest

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/cbr demo

test: install
	$(BIN)/pytest -q -n 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python tests/reference.py

# The product's own dependencies at their lower bounds, and the test tools as new as those allow.
oldest: install
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip compile --quiet --resolution lowest-direct --no-deps --extra web --extra geo --extra text --extra plot --extra dask pyproject.toml > .venv/oldest/bounds.txt
	$(BIN)/uv pip install --quiet --python .venv/oldest --constraint .venv/oldest/bounds.txt --editable ".[dev]"
	.venv/oldest/bin/pytest -q
