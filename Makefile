PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint docs horovod s3-server

install: .venv/installed

demo: install
	$(BIN)/msds demo

test: .venv/dev-installed
	$(BIN)/pytest

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: install
	$(BIN)/python docs/write_reference.py

horovod: .venv/dev-installed
	PYTHON=$(CURDIR)/$(BIN)/python training/build-horovod.sh

s3-server: .tools/bin/weed

.tools/bin/weed:
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools --channel conda-forge seaweedfs

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev-installed: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
