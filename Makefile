PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check install pins

demo: install
	$(BIN)/tastemaker demo

test: .venv/dev-installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

check: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/dev-installed: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# Needs uv.
pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.15 --upgrade \
		--no-header --no-annotate --quiet --output-file constraints.txt
