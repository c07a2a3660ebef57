PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

# Paths are relative and tools start through Python, so that the folder may have any name.
run: .venv/.core
	@export PATH="$(BIN):$$PATH" MLFLOW_TRACKING_URI="$${MLFLOW_TRACKING_URI:-sqlite:///mlflow.db}" && \
	python scripts/open_store.py && \
	python -m mlflow run . -e missing_values -P dataset=pima --env-manager=local

test: .venv/.all
	$(BIN)/python -m pytest -n auto --dist worksteal

lint: .venv/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/python $(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "fairbench needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt python_env.yaml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	$(BIN)/python scripts/link_mlflow_env.py
	touch $@

.venv/.all: .venv/.core
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[imputers,fancyimpute,aif360,vision,cluster,dev]'
	touch $@
