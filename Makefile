PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
INPUTS := pyproject.toml constraints.txt
IS_NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
TOO_OLD := Pocket Arcade needs Python 3.11 or newer, which $(PYTHON) is not. Install one and name it: make demo PYTHON=python3.13
LOWEST := build/lowest
CORE_TESTS := tests/contract tests/core --ignore tests/contract/test_stock_sb3.py

.PHONY: demo test test-slow lint types test-wheel test-lowest test-libraries test-language-models test-cluster test-notebooks test-browser docs reference benchmarks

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
	ln -s "$(CURDIR)"/app/* "$(CURDIR)"/envs "$(CURDIR)"/agents "$(CURDIR)"/evaluation "$(CURDIR)"/train build/typed/pocket_arcade
	MYPYPATH=build/typed $(BIN)/mypy -p pocket_arcade

test-wheel: .venv/dev.installed
	$(BIN)/pytest --quiet -m wheel tests/install

# The oldest versions that pyproject.toml allows. EXTRAS=train adds torch's, which is a download of 3 GB on Linux.
test-lowest: | .venv/made
	$(BIN)/python -m venv --clear $(LOWEST)
	$(BIN)/python tools/lowest_versions.py $(EXTRAS) > $(LOWEST)/versions.txt
	$(LOWEST)/bin/pip install --quiet --no-compile --requirement $(LOWEST)/versions.txt --editable .
	$(LOWEST)/bin/pytest --numprocesses 2 --quiet $(if $(EXTRAS),tests,$(CORE_TESTS))

test-libraries: .venv/cluster.installed
	$(BIN)/pytest --numprocesses 2 --quiet -m libraries tests/libraries

test-language-models: .venv/dev.installed
	$(BIN)/pytest --quiet -m language_models tests/libraries

# Ray runs only where it can reach nothing: in a network namespace that has loopback alone.
test-cluster: .venv/cluster.installed
	unshare --map-root-user --net $(BIN)/pytest --quiet -m cluster tests/cluster

test-notebooks: .venv/dev.installed
	$(BIN)/pytest --quiet -m notebooks tests/notebooks

# It needs Chromium, on the PATH or in the variable CHROMIUM.
test-browser: .venv/browser-tests.installed docs
	$(BIN)/pytest --quiet -m browser tests/browser

docs: .venv/docs.installed
	$(BIN)/mkdocs build
	@echo "To read the site: $(BIN)/mkdocs serve"

reference: .venv/dev.installed
	$(BIN)/python tools/write_reference.py

benchmarks: .venv/dev.installed
	$(BIN)/python benchmarks/run_all.py $(if $(DATA),--data "$(DATA)") $(PARTS)
	$(BIN)/python tools/publish_benchmarks.py

# A .venv that an old Python made is replaced, and one that is half made is not left behind.
.venv/made:
	@$(BIN)/python $(IS_NEW_ENOUGH) 2>/dev/null && exit; \
	$(PYTHON) $(IS_NEW_ENOUGH) || { echo "$(TOO_OLD)" >&2; exit 1; }; \
	$(PYTHON) -m venv --clear .venv || { rm -rf .venv; exit 1; }
	touch $@

.venv/core.installed: $(INPUTS) | .venv/made
	$(PIP) --editable .
	touch $@

.venv/%.installed: $(INPUTS) | .venv/made
	$(PIP) --editable ".[$*]"
	touch $@

.venv/cluster.installed: .venv/dev.installed
	$(PIP) --editable ".[cluster]"
	touch $@
