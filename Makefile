PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: book test lab pins

book: .venv/installed
	$(BIN)/biasbook build

lab: .venv/installed
	$(BIN)/python -m jupyterlab notebooks/introduction.ipynb --ServerApp.root_dir=.

test: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

pins: .venv/installed-test
	$(BIN)/python scripts/supported.py --resolve

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || { $(PYTHON) scripts/supported.py && $(PYTHON) -m venv .venv; }
	$(INSTALL) .
	touch $@

.venv/installed-test: .venv/installed
	$(INSTALL) ".[test]"
	touch $@
