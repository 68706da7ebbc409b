PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
EXAMPLE := gradeck/authors/example/solutions

.PHONY: demo test test-browser test-install test-torch lint bench

demo: $(VENV)/.installed
	$(BIN)/gradeck demo

test: $(VENV)/.installed-test
	$(BIN)/python -m pytest -q -n auto -m "not browser and not install and not torch"

# Needs Chromium on the PATH.
test-browser: $(VENV)/.installed-test
	$(BIN)/python -m pytest -q -m browser

# Needs a package index.
test-install: $(VENV)/.installed-test
	$(BIN)/python -m pytest -q -n auto --dist loadfile -m install

# PyTorch gets an environment of its own, so that the other tests run without it.
TORCH ?= torch==2.13.0
test-torch: $(VENV)-torch/.installed
	$(VENV)-torch/$(notdir $(BIN))/python -m pytest -q tests/torch

$(VENV)-torch/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)-torch
	$(VENV)-torch/$(notdir $(BIN))/python -m pip install -q -e . hypothesis "$(TORCH)"
	touch $@

# Starters and references share their module names, so each folder is checked on its own.
lint: $(VENV)/.installed-test $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy cards grader gradeck
	$(BIN)/mypy exercises
	MYPYPATH=solutions $(BIN)/mypy --explicit-package-bases solutions
	MYPYPATH=$(EXAMPLE) $(BIN)/mypy --explicit-package-bases $(EXAMPLE)/*.py $(EXAMPLE)/*/*.py

# `make bench ONLY="checks decks"` runs some. Peers are installed into the user's cache folder.
bench: $(VENV)/.installed-test
	$(BIN)/python -m benchmarks $(ONLY)

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
