PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

.PHONY: book quick test lab pins

book: .venv/installed
	$(BIN)/biasbook build

lab: .venv/installed
	$(BIN)/python -m jupyterlab notebooks/introduction.ipynb --ServerApp.root_dir=.

quick: .venv/installed-test
	$(BIN)/ruff check .
	$(PYTEST) -m "not slow"

test: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(PYTEST)

pins: .venv/installed-test
	$(BIN)/python scripts/supported.py --resolve

.venv/installed: pyproject.toml constraints.txt VERSION
	test -x $(BIN)/python || { $(PYTHON) scripts/supported.py && $(PYTHON) -m venv .venv; }
	$(INSTALL) .
	touch $@

.venv/installed-test: .venv/installed
	$(INSTALL) ".[test]"
	touch $@
