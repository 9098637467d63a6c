PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test wheel-test lowest-test bench

demo: .venv/.installed
	$(BIN)/armabench run configs/ar1.yaml

test: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2

# Installs the wheel, and then the repository, into a clean environment outside the checkout.
wheel-test: .venv/.installed-dev
	PYTHON=$(BIN)/python sh .ci/install-test

# The file tests and the smoke run, on the lowest versions that pyproject.toml allows. Needs 3.11.
lowest-test: .venv/.installed-dev
	PYTHON=$(BIN)/python sh .ci/lowest-test

bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/.installed
