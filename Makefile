PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: explore demo test lint

explore: $(INSTALLED)
	$(BIN)/cabot explore

demo: $(INSTALLED)
	$(BIN)/cabot-demo

test: lint
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[demo,coco,dev]"
	touch $@
