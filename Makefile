PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/.core
	$(BIN)/mlflow run . -e missing_values -P dataset=pima

test: .venv/.all
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "fairbench needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt python_env.yaml | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e .
	$(BIN)/python scripts/link_mlflow_env.py
	touch $@

.venv/.all: .venv/.core
	$(BIN)/pip install --quiet -c constraints.txt -e '.[imputers,vision,cluster,dev]'
	touch $@
