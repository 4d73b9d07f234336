# Each target sets up what it needs in $(VENV). Choose the interpreter with `make PYTHON=python3.12 test`.
PYTHON ?= python3
VENV ?= .venv
WORKERS ?= 2
BYTECODE ?= --compile-bytecode
BIN := $(VENV)/bin

# uv is much quicker, but only pip reads pip's settings, such as a private index.
install = $(BIN)/uv pip install --quiet $(BYTECODE) --python $(BIN)/python $(1) || $(BIN)/python -m pip install --quiet $(1)

.PHONY: help setup demo test lint format notebooks refresh-notebooks clean

help:  ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-18s %s\n", $$1, $$2 }' Makefile

setup: $(VENV)/.dev  ## Install the package, editable, with the tools to develop it

demo: $(VENV)/.package  ## Fit the built-in data, print the summaries and write pictures to demo/
	$(BIN)/python examples/demo.py demo

# The workers fill the cores, so threads of BLAS and OpenMP would only wait for each other.
test: $(VENV)/.dev  ## Run the tests, doctests, examples in the docs and notebooks
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal $(ARGS)

lint: $(VENV)/.dev  ## Check style, formatting and types
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

format: $(VENV)/.dev  ## Format the code and sort its imports
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format

notebooks: $(VENV)/.notebooks  ## Open the notebooks in JupyterLab
	$(BIN)/jupyter lab notebooks $(ARGS)

refresh-notebooks: $(VENV)/.dev  ## Execute the notebooks and store their outputs
	$(BIN)/python notebooks/refresh.py $(ARGS)

clean:  ## Remove what the other targets wrote, except the environment
	rm -rf build demo dist .hypothesis .mypy_cache .pytest_cache .ruff_cache

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("paintbox needs Python 3.11 or later: name one, as in make PYTHON=python3.12 demo")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

$(VENV)/.package: pyproject.toml | $(BIN)/uv
	$(call install,--editable .)
	@touch $@

$(VENV)/.dev $(VENV)/.notebooks: $(VENV)/.%: pyproject.toml | $(BIN)/uv
	$(call install,--editable ".[$*]")
	@touch $@
