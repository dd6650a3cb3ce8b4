PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
INPUTS := pyproject.toml constraints.txt

.PHONY: demo test test-slow lint types test-wheel test-libraries test-cluster reference benchmarks

demo: .venv/core.installed
	$(BIN)/pocket-arcade watch Puzzle15-v0

test: lint types
	$(BIN)/pytest --numprocesses 2 --quiet

test-slow: .venv/dev.installed
	$(BIN)/pytest --numprocesses 2 --quiet -m slow

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow pyproject's folder mapping, so links lay the folders out as they are installed.
types: .venv/dev.installed
	rm -rf build/typed && mkdir -p build/typed/pocket_arcade
	ln -s "$(CURDIR)"/app/* "$(CURDIR)"/envs "$(CURDIR)"/agents "$(CURDIR)"/train build/typed/pocket_arcade
	MYPYPATH=build/typed $(BIN)/mypy -p pocket_arcade

test-wheel: .venv/dev.installed
	$(BIN)/pytest --quiet -m wheel tests/install

test-libraries: .venv/cluster.installed
	$(BIN)/pytest --numprocesses 2 --quiet -m libraries tests/libraries

# Ray runs only where it can reach nothing: in a network namespace that has loopback alone.
test-cluster: .venv/cluster.installed
	unshare --map-root-user --net $(BIN)/pytest --quiet -m cluster tests/cluster

reference: .venv/dev.installed
	$(BIN)/python tools/write_reference.py

benchmarks: .venv/dev.installed
	$(BIN)/python benchmarks/run_all.py $(if $(DATA),--data "$(DATA)") $(PARTS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core.installed: $(INPUTS) | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/dev.installed: $(INPUTS) | $(BIN)/python
	$(PIP) --editable ".[dev]"
	touch $@

.venv/cluster.installed: .venv/dev.installed
	$(PIP) --editable ".[cluster]"
	touch $@
