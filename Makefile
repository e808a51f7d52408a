PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-all lint docs horovod s3-server

install: .venv/installed

demo: .venv/train-installed
	$(BIN)/msds demo

test: horovod s3-server
	$(BIN)/pytest -m "not slow"

test-all: horovod s3-server
	$(BIN)/pytest

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: install
	$(BIN)/python docs/write_reference.py

horovod: .venv/horovod-built

.venv/horovod-built: .venv/dev-installed
	PYTHON=$(CURDIR)/$(BIN)/python training/build-horovod.sh
	touch $@

s3-server: .tools/bin/weed

.tools/bin/weed:
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools --channel conda-forge seaweedfs

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/train-installed: .venv/installed
	$(BIN)/pip install --quiet --editable ".[train]"
	touch $@

# These packages are some 7 GB, which uv unpacks in parallel.
.venv/dev-installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	UV_HTTP_TIMEOUT=300 $(BIN)/uv pip install --quiet --python .venv --editable ".[dev]"
	touch .venv/installed $@
