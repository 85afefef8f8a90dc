PYTHON ?= python3
BIN := .venv/bin
KERNEL_TESTS := tests/engine tests/content tests/models/test_solve.py \
	$(addprefix tests/ranking/test_,filters.py retrieval.py reasons.py sense.py)

.PHONY: demo test test-bounds check install pins

demo: install
	$(BIN)/tastemaker demo

test: .venv/dev-installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# Kernels index without checks, so a stray index would otherwise pass unseen.
test-bounds: .venv/dev-installed
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -p no:cacheprovider $(KERNEL_TESTS)

check: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

TOO_OLD = Tastemaker needs Python 3.15 or later, and `$(PYTHON)` is not that. \
	Install it, then try: make $(MAKECMDGOALS) PYTHON=python3.15
is_recent = $(shell $(1) -c 'import sys; assert sys.version_info >= (3, 15)' 2>/dev/null && echo yes)
NEW_VENV = $(if $(call is_recent,$(PYTHON)),$(PYTHON) -m venv --clear .venv,$(error $(TOO_OLD)))

.venv/installed: pyproject.toml constraints.txt
	$(if $(call is_recent,$(BIN)/python),,$(NEW_VENV))
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/dev-installed: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# Needs uv.
pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.15 --upgrade \
		--no-header --no-annotate --quiet --output-file constraints.txt
